"""apivow.yaml, the gate's config."""

from contextlib import suppress

from apivow.contract.nodes import Node, Position
from apivow.load.conformance import conforming
from apivow.load.files import Files
from apivow.load.sources import AlreadyReported, Sources


def load_config(files: Files, folder: str = ".", path: str | None = None) -> Node:
    """The file at `path`, or else the folder's own. Empty if it has none. Raises BadSpec."""
    sources = Sources(files)
    path = path or sources.find(folder, "apivow")
    config = Node({}, Position(f"{folder}/apivow.yaml"))
    if path:
        with suppress(AlreadyReported):
            config = conforming(sources.read_top_file(path), path, "apivow", sources.report)
    sources.diagnostics()
    return config
