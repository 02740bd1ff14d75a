"""The files of one spec, each read once."""

import json
import re
from dataclasses import replace
from functools import cache
from typing import Any

from apivow.contract.diagnostics import BadSpec, Diagnostic, Report
from apivow.contract.nodes import Position
from apivow.load.files import MAX_FILE_BYTES, Files, OutsideProject
from apivow.load.parsing import Unreadable, parse_json, parse_yaml

SUFFIXES = (".yaml", ".yml", ".json")
_EXCERPT_WIDTH = 160
_NOTHING_TO_COMPARE = {"unreadable", "version", "major", "ambiguous-file"}


class AlreadyReported(Exception):
    """The file exists, and the report says why it cannot be read."""


class Sources:
    def __init__(self, files: Files, *, to_compare: bool = False) -> None:
        self.files = files
        self.to_compare = to_compare
        self.report = Report()
        self.own_files = {"pyproject.toml"}
        self.texts: dict[str, str] = {}
        self.parsed: dict[str, Any] = {}
        self._unreadable: set[str] = set()

    def find(self, folder: str, stem: str) -> str | None:
        """The path of `stem.yaml`, `stem.yml` or `stem.json`, in any letter case."""
        wanted = {stem + suffix for suffix in SUFFIXES}
        prefix = "" if folder == "." else f"{folder}/"
        found = [prefix + name for name in self.files.names(folder) if name.lower() in wanted]
        if len(found) > 1:
            message = f"{' and '.join(found)} both exist."
            self.report.error("ambiguous-file", Position(found[1]), message, "Keep one of them.")
        return found[0] if found else None

    def read(self, path: str) -> Any:
        """Raises FileNotFoundError, OutsideProject or AlreadyReported."""
        if path not in self.parsed and path not in self._unreadable:
            try:
                self.parsed[path] = self._parse(path)
            except Unreadable as error:
                self._unreadable.add(path)
                at = Position(path, error.line)
                self.report.error(
                    "unreadable", at, error.message, _fix_for(error, self.texts.get(path, ""))
                )
        if path in self._unreadable:
            raise AlreadyReported(path)
        return self.parsed[path]

    def read_top_file(self, path: str) -> Any:
        """Like `read`, for a file that no reference led to. Raises only AlreadyReported."""
        try:
            return self.read(path)
        except (FileNotFoundError, OutsideProject):
            self.report_outside(path)
            raise AlreadyReported(path) from None

    def report_outside(self, path: str) -> None:
        message = "This is not a file inside the project."
        self.report.error("unreadable", Position(path), message, "Put the file itself here.")

    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """With their excerpts. Raises BadSpec for any error that the caller cannot pass over."""
        lines_of = cache(lambda file: self.texts.get(file, "").split("\n"))

        def excerpt(at: Position) -> str:
            return "".join(lines_of(at.file)[at.line - 1 : at.line]).strip()[:_EXCERPT_WIDTH]

        found = sorted(self.report.diagnostics)
        diagnostics = tuple(replace(d, excerpt=excerpt(d.position)) for d in found)
        rules = {diagnostic.rule for diagnostic in diagnostics if diagnostic.is_error}
        if rules & _NOTHING_TO_COMPARE if self.to_compare else rules:
            raise BadSpec(diagnostics)
        return diagnostics

    def _parse(self, path: str) -> Any:
        data = self.files.read(path)
        if data is None:
            raise FileNotFoundError(path)
        if len(data) > MAX_FILE_BYTES:
            message = f"The file is larger than the limit of {MAX_FILE_BYTES >> 20} MiB."
            raise Unreadable(1, message, "Split it into several files joined by `$ref`.")
        try:
            text = data.decode(json.detect_encoding(data))
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise Unreadable(line, "The file is not UTF-8.", "Save it as UTF-8.") from None
        text = self.texts[path] = re.sub(r"\r\n?", "\n", text) if "\r" in text else text
        parse = parse_json if path.lower().endswith(".json") else parse_yaml
        return parse(text, path, self.report)


def _fix_for(error: Unreadable, text: str) -> str:
    """Pasted text brings what a parser's own message does not name."""
    if text.lstrip().startswith("```"):
        return "Remove the Markdown fence around the text."
    if space := re.search(r"(?m)(?:^ *|:)(\xa0)", text):
        line = text.count("\n", 0, space.start(1)) + 1
        return f"Replace the no-break space on line {line} with a plain one. {error.fix}"
    return error.fix
