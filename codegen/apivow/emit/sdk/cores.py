"""The hand-written sources that each SDK gets a copy of."""

from importlib.resources import files


def core_sources(language: str, suffix: str) -> dict[str, str]:
    folder = files("apivow.emit.sdk") / language / "core"
    sources = (each for each in folder.iterdir() if each.name.endswith(suffix))
    return {each.name: each.read_text("utf-8") for each in sources}
