from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from apivow.cli.gate import conclude, judged, under
from apivow.cli.output import printable, progress
from apivow.cli.reports import Report
from apivow.cli.revisions import revision_of, surroundings
from apivow.common.memory import gc_paused
from apivow.compat import Finding
from apivow.compat.claims import claims_of
from apivow.compat.lint.checks import lint_majors
from apivow.contract.diagnostics import BadSpec


def lint(target: str, config_file: str | None, format_: str, **flags: Any) -> None:
    revision = revision_of(target)
    config = (revision_of(config_file) if config_file else surroundings(revision)).config()
    with progress("Linting"), gc_paused():
        if revision.is_folder:
            contract = revision.project().contract
            if errors := [flaw.error for flaw in contract.flaws if flaw.is_in_own_file]:
                with revision.errors_placed():
                    raise BadSpec(errors)
            claims = [claim for claim in claims_of(contract) if claim.prefix is None]
            findings = lint_majors([*contract.majors.values()], contract.flaws, claims=claims)
        else:
            major = revision.document()
            findings = lint_majors([major], major.flaws)
    findings = judged(under(revision.root, findings), config, config, revision.root, **flags)
    conclude(findings, format_, title="API lint", if_empty="Nothing found")


def summary_of(findings: Sequence[Finding]) -> Iterator[str]:
    """A few lines, for the end of `init`."""
    yield f"Lint: {Report(findings, if_empty='nothing found').summary}"
    faults = [finding for finding in findings if finding.verdict == "fault"]
    for rule, count in Counter(finding.rule for finding in faults).items():
        first = next(finding for finding in faults if finding.rule is rule)
        yield printable(f"  {count:,} {rule.id}, such as `{first.subject}`")
    if findings:
        yield "  `apivow lint` shows each one, with its line and the way out."
