"""Findings in each format that a person or a CI system reads."""

from collections.abc import Callable, Iterator

from apivow.cli.reports.machines import as_annotations, as_gitlab, as_json, as_junit, as_sarif
from apivow.cli.reports.people import as_markdown, as_text
from apivow.cli.reports.wording import Report

FORMATS: dict[str, Callable[[Report], Iterator[str]]] = {
    "text": as_text,
    "json": as_json,
    "markdown": as_markdown,
    "github": as_annotations,
    "sarif": as_sarif,
    "junit": as_junit,
    "gitlab": as_gitlab,
}
REPOSITORY_FORMATS = ("github", "sarif", "gitlab")
"""Their readers find a file by its path from the top of the repository."""

__all__ = ["FORMATS", "REPOSITORY_FORMATS", "Report"]
