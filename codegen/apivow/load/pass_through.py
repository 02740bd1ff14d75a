"""Where `x-pass-through` may stand: only where nothing needs the bodies as values."""

from collections.abc import Iterable

from apivow.contract.diagnostics import Report
from apivow.contract.model import Major


def check_pass_through(majors: Iterable[Major], report: Report) -> None:
    for major in majors:
        for operation in (op for op in major.operations if op.is_pass_through):
            at = operation.at("x-pass-through")
            if not major.is_surface:
                message = f"`{operation.id}` passes bytes through, which no bridge can convert."
                report.error("pass-through", at, message, "Move it to a surface.")
            elif operation.serves:
                message = f"`{operation.id}` serves a document, so it has nothing to pass through."
                report.error("pass-through", at, message, "Remove one of the two keys.")
