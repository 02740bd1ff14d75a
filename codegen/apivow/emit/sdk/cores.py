"""The hand-written sources that each SDK gets a copy of."""

from importlib.resources import files


def core_sources(language: str, suffix: str) -> dict[str, str]:
    folder = files("apivow.emit.sdk") / language / "core"
    sources = (file for file in folder.iterdir() if file.name.endswith(suffix))
    return {source.name: source.read_text("utf-8") for source in sources}
