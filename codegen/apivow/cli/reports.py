"""Findings as text, JSON, Markdown and GitHub annotations."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import click

from apivow.cli.output import counted, printable
from apivow.compat import Finding, rules

_OPERATIONS_SHOWN = 20
_OPERATIONS_IN_BRIEF = 3
_WITNESS_WIDTH = 400
_COLOURS = {"breaking": "red", "undecided": "yellow", "waived": "cyan", "additive": "green"}
_UNDECIDED = "No example was found, and no proof that there is none"


def as_json(findings: Sequence[Finding], note: str) -> Iterator[str]:
    yield json.dumps(
        {"findings": [*map(_record, findings)], "summary": _summary(findings, note)}, indent=2
    )


def _record(finding: Finding) -> dict[str, Any]:
    witness = finding.witness
    optional = {
        "witness": witness
        and {"value": witness.value, "operation": witness.operation, "in": witness.place},
        "major": finding.major,
        "fix": finding.fails and finding.rule.way_out,
        "waived": finding.waived_for,
    }
    return {
        "rule": finding.rule.id,
        "verdict": finding.verdict,
        "subject": finding.subject,
        "message": _message(finding),
        "operations": finding.operations,
        "file": finding.position.file,
        "line": finding.position.line,
        **{key: value for key, value in optional.items() if value},
    }


def as_text(findings: Sequence[Finding], note: str) -> Iterator[str]:
    """What fails comes last, where a terminal leaves the eye."""
    for finding in sorted(findings, key=lambda f: (f.fails, f.verdict != "additive")):
        standing = _standing(finding)
        label = click.style(standing, fg=_COLOURS[standing], bold=True)
        line = f"{printable(str(finding.position))}: {label}: {printable(_message(finding))}"
        if standing == "additive":
            yield f"{line}{printable(_reach(finding))} [{finding.rule.id}]"
        else:
            yield f"\n{line} [{finding.rule.id}]"
            yield from (f"    {key}: {printable(text)}" for key, text in _details(finding))
    yield "\n" * bool(findings) + _summary(findings, note)


def as_markdown(findings: Sequence[Finding], note: str) -> Iterator[str]:
    yield f"## API changes\n\n{_escaped(_summary(findings, note))}"
    sections: dict[str, list[Finding]] = {
        title: [] for title in ("Breaking", "Undecided", "Waived", "Deprecated", "Additive")
    }
    for finding in findings:
        is_notice = finding.rule is rules.DEPRECATION_ANNOUNCED
        sections["Deprecated" if is_notice else _standing(finding).title()].append(finding)
    for title, section in sections.items():
        yield from [f"\n### {title}\n"] if section else ()
        for finding in section:
            major = f"{finding.major}: " if finding.major else ""
            line = f"- {major}{_code(finding.subject)} {_prose(finding.change)}."
            if finding.verdict == "additive":
                yield line + _prose(_reach(finding))
                continue
            yield f"{line} ({_code(finding.rule.id)}, {_code(str(finding.position))})"
            for key, text in _details(finding):
                is_prose = key in ("fix", "waived", "undecided")
                yield f"  - {key[0].upper()}{key[1:]}: {_prose(text) if is_prose else _code(text)}"


def as_annotations(findings: Sequence[Finding], note: str) -> Iterator[str]:
    """GitHub shows few annotations, so additive changes are left to the log."""
    for finding in findings:
        lines = [_message(finding), *(f"{key}: {text}" for key, text in _details(finding))]
        if finding.verdict == "additive" and finding.rule is not rules.WAIVER_STALE:
            line = f"additive: {printable(lines[0])}"
            yield line.replace("##[", "## [")  # The runner obeys that anywhere in a line.
            continue
        message = "%0A".join(printable(line).replace("%", "%25") for line in lines)
        file = re.sub(
            r"[%:,]", lambda found: f"%{ord(found[0]):02X}", printable(finding.position.file)
        )
        place = f"file={file},line={finding.position.line},title={finding.rule.id}"
        yield f"::{'error' if finding.fails else 'warning'} {place}::{message}"
    yield _summary(findings, note)


FORMATS: dict[str, Callable[[Sequence[Finding], str], Iterator[str]]] = {
    "text": as_text,
    "json": as_json,
    "markdown": as_markdown,
    "github": as_annotations,
}


def _standing(finding: Finding) -> str:
    return finding.verdict if finding.waived_for is None else "waived"


def _message(finding: Finding) -> str:
    was_searched = finding.is_undecided and finding.rule is not rules.NOT_JUDGED
    return f"{finding.message} {_UNDECIDED}." if was_searched else finding.message


def _reach(finding: Finding) -> str:
    """Where an additive change shows, if its subject does not say."""
    operations = finding.operations
    if len(operations) > _OPERATIONS_IN_BRIEF:
        return f" In {len(operations):,} operations."
    if all(finding.subject.startswith(label) for label in operations):
        return ""
    return f" In {', '.join(f'`{label}`' for label in operations)}."


def _details(finding: Finding) -> Iterator[tuple[str, str]]:
    if witness := finding.witness:
        text = json.dumps(witness.value, ensure_ascii=False)
        if len(text) > _WITNESS_WIDTH:
            text = f"{text[:_WITNESS_WIDTH]}... ({len(text):,} characters; whole in --format json)"
        yield "was valid, now refused" if witness.was_valid else "was ruled out, now possible", text
        yield "as", f"{witness.place} of {witness.operation}"
    if finding.operations not in ((), (finding.subject,), (witness and witness.operation,)):
        more = len(finding.operations) - _OPERATIONS_SHOWN
        shown = ", ".join(finding.operations[:_OPERATIONS_SHOWN]) + f" and {more} more" * (more > 0)
        yield f"in {counted(len(finding.operations), 'operation')}", shown
    if finding.waived_for is not None:
        yield "waived", finding.waived_for
    elif finding.fails:
        yield "fix", finding.rule.way_out


def _summary(findings: Sequence[Finding], note: str) -> str:
    counts = Counter(map(_standing, findings))
    tally = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in _COLOURS if counts[verdict])
    return " ".join(filter(None, [note, f"{tally or 'No changes'}."]))


def _code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " * (len(fence) > 1)
    return f"{fence}{padding}{printable(text)}{padding}{fence}"


def _prose(text: str) -> str:
    """Keeps code spans, and lets nothing else become a link, a tag or a mention."""
    pieces = re.split(r'(`[^`]+`|"(?:[^"\\]|\\.)*")', text)
    spans = (_code(piece[1:-1] if piece[0] == "`" else piece) for piece in pieces[1::2])
    return "".join(_escaped(plain) + next(spans, "") for plain in pieces[::2])


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&~|]", r"\\\g<0>", printable(text)).replace("@", "@&#8203;")
