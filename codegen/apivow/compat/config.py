"""A repository's own choice of what fails, what only warns and what is ignored."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import get_args

from apivow.compat import rules
from apivow.compat.findings import SEVERITIES, Finding, Severity
from apivow.compat.lint.rules import RULES as LINT_RULES
from apivow.contract.diagnostics import CannotRun, suggest
from apivow.contract.nodes import Node, Position

_GROUPS = (*get_args(rules.Category), "undecided")


@dataclass(frozen=True)
class Config:
    severities: Mapping[str, Severity] = field(default_factory=dict)
    """By rule id, by category, or for `undecided`."""
    ignore_paths: tuple[str, ...] = ()
    fail_on: Severity = "error"
    position: Position = field(default=Position(""), compare=False)

    def judged(self, findings: Iterable[Finding]) -> list[Finding]:
        return [self._judged(finding) for finding in findings]

    def _judged(self, finding: Finding) -> Finding:
        if _is_fixed(finding.rule):
            return finding
        if finding.operations and all(map(self._ignores, finding.operations)):
            return replace(finding, configured="ignore")
        chosen = self._chosen(finding)
        if chosen == "error" and finding.rule.category == "sdk":
            finding = replace(finding, is_enforced=True)  # Two bare files promise no SDK otherwise.
        severity = chosen or finding.severity
        does_fail = SEVERITIES.index(severity) <= SEVERITIES.index(self.fail_on)
        return replace(finding, configured="error" if does_fail else severity)

    def _chosen(self, finding: Finding) -> Severity | None:
        """The most particular setting. A category raises no rule that only reports."""
        rule = finding.rule
        of_category = self.severities.get(rule.category)
        choices = (
            self.severities.get(rule.id),
            of_category if rule.is_breaking or of_category == "ignore" else None,
        )
        chosen = next(filter(None, choices), None)
        if finding.verdict == "undecided" and (limit := self.severities.get("undecided")):
            return max(chosen or limit, limit, key=SEVERITIES.index)
        return chosen

    def _ignores(self, operation: str) -> bool:
        path = operation.partition(" ")[2].partition(" callback ")[0]
        return any(fnmatchcase(path, pattern) for pattern in self.ignore_paths)


def config_from(node: Node) -> Config:
    severities = node.child("severity")
    for name, severity in severities.items():
        check_severity(name, severity, str(severities.at(name)))
    paths = tuple(node.get("ignore_paths", ()))
    return Config(dict(severities), paths, node.get("fail_on", "error"), node.position)


def check_severity(name: str, severity: str, where: str) -> None:
    if name not in (names := [*rules.RULES, *LINT_RULES, *_GROUPS]):
        otherwise = f"Give a rule's id, or one of: {', '.join(_GROUPS)}."
        fix = suggest(name, names, otherwise)
        raise CannotRun(f"{where}: {name!r} is neither a rule nor a category. {fix}")
    if severity not in SEVERITIES:
        raise CannotRun(f"{where}: give `{name}` one of the severities {', '.join(SEVERITIES)}.")
    if name in rules.RULES and _is_fixed(rules.RULES[name]) and severity != "error":
        raise CannotRun(f"{where}: `{name}` cannot be waived, so it is always an error.")


def config_changes(old: Config, new: Config) -> Iterator[Finding]:
    before, after = _settings(old), _settings(new)
    for key in sorted(before.keys() | after.keys()):
        if (was := before.get(key, "unset")) != (now := after.get(key, "unset")):
            change = f"changed from {was} to {now}, which takes effect once it is merged"
            yield Finding(rules.POLICY_CHANGED, key, change, new.position)


def _settings(config: Config) -> dict[str, str]:
    return {
        "fail_on": config.fail_on,
        **{f"severity.{name}": severity for name, severity in config.severities.items()},
        **{f"ignore_paths {pattern}": "ignored" for pattern in config.ignore_paths},
    }


def _is_fixed(rule: rules.Rule) -> bool:
    return rule.is_breaking and not rule.is_waivable
