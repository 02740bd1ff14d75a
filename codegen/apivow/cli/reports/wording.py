"""What every format says of a finding, and of them all."""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import yaml

from apivow.cli.output import counted
from apivow.cli.reports.callers import reach_details
from apivow.compat import Finding, rules
from apivow.compat.findings import VERDICTS
from apivow.compat.lint.rules import NOT_CHECKED
from apivow.compat.lint.rules import RULES as LINT_RULES
from apivow.compat.waivers import entry_of

_NAMES_SHOWN = 20
_WITNESS_WIDTH = 400
_UNPROVEN = "No example was found, and no proof that there is none"
_UNKNOWN = "The gate cannot tell what that means for clients"
_SELF_EXPLAINING = (rules.NOT_JUDGED, rules.FLAW_HIDES_CHANGE, rules.SUNSET_TOO_SOON, NOT_CHECKED)
_STANDINGS = (*VERDICTS, "waived", "ignored")


@dataclass(frozen=True)
class Report:
    every_finding: Sequence[Finding]
    note: str = ""
    title: str = "API changes"
    if_empty: str = "No changes"

    @property
    def findings(self) -> list[Finding]:
        """Those that are ignored are only counted."""
        return [finding for finding in self.every_finding if finding.severity != "ignore"]

    @property
    def summary(self) -> str:
        ordered = sorted(self.every_finding, key=lambda found: _STANDINGS.index(standing(found)))
        counts = Counter(map(label, ordered))
        tally = ", ".join(
            counted(count, name) if name in ("fault", "hint") else f"{count:,} {name}"
            for name, count in counts.items()
        )
        return " ".join(filter(None, [self.note, f"{tally or self.if_empty}."]))


def standing(finding: Finding) -> str:
    if finding.severity == "ignore":
        return "ignored"
    return finding.verdict if finding.waived_for is None else "waived"


def label(finding: Finding) -> str:
    """Its standing, with its severity where the config has changed that."""
    name = standing(finding)
    is_usual = name not in VERDICTS or finding.severity == finding.usual_severity
    return name if is_usual else f"{name} ({finding.severity})"


def is_brief(finding: Finding) -> bool:
    return finding.verdict == "additive" and finding.severity == "info" and not finding.reach


def message(finding: Finding) -> str:
    if not finding.is_undecided or finding.rule in _SELF_EXPLAINING:
        return finding.message
    why = _UNKNOWN if finding.rule is rules.KEYWORD_CHANGED else _UNPROVEN
    return f"{finding.message} {why}."


def details(finding: Finding) -> Iterator[tuple[str, str]]:
    if witness := finding.witness:
        text = json.dumps(witness.value, ensure_ascii=False)
        if len(text) > _WITNESS_WIDTH:
            text = f"{text[:_WITNESS_WIDTH]}... ({len(text):,} characters; whole in --format json)"
        change = "was valid, now refused" if witness.was_valid else "was ruled out, now possible"
        yield witness.caption or change, text
        if witness.operation:
            yield "as", f"{witness.place} of {witness.operation}"
    if finding.operations not in ((), (finding.subject,), (witness and witness.operation,)):
        yield f"in {counted(len(finding.operations), 'operation')}", some_of(finding.operations)
    if finding.reach:
        yield from reach_details(finding.reach)
    if finding.waived_for is not None:
        yield "waived", finding.waived_for
    elif way_out := fix(finding):
        yield "fix", way_out
    if finding.exact_waiver and (finding.fails or finding.waived_for):
        pairs = (f"{key}: {_quoted(text)}" for key, text in entry_of(finding.exact_waiver).items())
        yield "waiver" if finding.fails else "exact waiver", f"- {{{', '.join(pairs)}}}"


def fix(finding: Finding) -> str:
    return finding.rule.way_out if finding.fails or finding.rule.id in LINT_RULES else ""


def some_of(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + f" and {more:,} more" * (more > 0)


def _quoted(text: str) -> str:
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=sys.maxsize).strip()
