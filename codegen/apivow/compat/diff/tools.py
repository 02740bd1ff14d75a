"""The MCP endpoint. Tools are paired by name, whichever major they come from."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from apivow.compat import rules
from apivow.compat.diff.dates import Calendar
from apivow.compat.diff.security import Security
from apivow.compat.diff.ungated import not_gated
from apivow.compat.findings import Finding
from apivow.compat.schemas import SchemaComparison, UnchangedRefs, Use
from apivow.contract.model import Contract, Major, Mcp, Tool


def tool_changes(
    old: Contract, new: Contract, calendar: Calendar, known: Sequence[Finding]
) -> Iterator[Finding]:
    """`known` are the findings on operations. A break among them is not told again for its tool."""
    was, now = old.mcp, new.mcp
    olds, news = (mcp.tools if mcp else {} for mcp in (was, now))
    promised = [tool for tool in olds.values() if _is_promised(tool, old, calendar)]
    added = {_source(tool): tool for name, tool in news.items() if name not in olds}
    for tool in (tool for tool in promised if tool.name not in news):
        if renamed := added.pop(_source(tool), None):
            change, at = f"was renamed to `{renamed.name}`", renamed.position
        else:
            change, at = "was removed or renamed", (now or new.majors[new.implemented]).position
        yield Finding(rules.TOOL_REMOVED, _label(tool), change, at)
    for tool in added.values():
        yield Finding(rules.TOOL_ADDED, _label(tool), "was added", tool.position)
    yield from _endpoint_changes(was, now, is_promised=bool(promised))
    for name in sorted(olds.keys() - news.keys() - {tool.name for tool in promised}):
        tool = olds[name]
        yield not_gated(_label(tool), tool, None, "it is promised to nobody", tool.position)
    breaks: defaultdict[tuple[str | None, str], list[Finding]] = defaultdict(list)
    for finding in (f for f in known if f.fails and f.rule is not rules.SDK_NAME_CHANGED):
        for label in finding.operations:
            breaks[finding.major, label].append(finding)
    pairs: defaultdict[tuple[str, str], list[tuple[Tool, Tool]]] = defaultdict(list)
    told = {}
    for tool in (tool for tool in promised if tool.name in news):
        successor = news[tool.name]
        pairs[tool.major, successor.major].append((tool, successor))
        if successor.major == tool.major:
            told[_label(tool)] = breaks[tool.major, tool.operation.label]
    for (before, after), tools in pairs.items():
        for finding in _differences(tools, old.majors[before], new.majors[after], calendar):
            labels = finding.operations or [finding.subject]
            if finding.fails and not all(_echoes(finding, told.get(tool, ())) for tool in labels):
                yield finding


def _echoes(finding: Finding, breaks: Sequence[Finding]) -> bool:
    """Whether one of an operation's breaks is about the same argument, or says the same."""
    name = re.split(r"[ ./]", finding.subject)[-1]
    is_telling = finding.rule is not rules.FIELD_REMOVED
    return any(
        re.split(r"[ ./]", other.subject)[-1] == name
        or (is_telling and (other.rule, other.change) == (finding.rule, finding.change))
        for other in breaks
    )


def without_renamed_marks(
    findings: Sequence[Finding], old: Contract, new: Contract
) -> list[Finding]:
    """Where `x-mcp.name` renames a tool, the tool has the finding."""
    olds, news = (side.mcp.tools if side.mcp else {} for side in (old, new))
    renamed = (tool for name, tool in news.items() if name not in olds)
    told = {(tool.major, f"{tool.operation.label} x-mcp.name") for tool in renamed}
    return [finding for finding in findings if (finding.major, finding.subject) not in told]


def _label(tool: Tool) -> str:
    return f"tool {tool.name}"


def _source(tool: Tool) -> tuple[str, str]:
    return tool.major, tool.operation.label


def _is_promised(tool: Tool, contract: Contract, calendar: Calendar) -> bool:
    major = contract.majors[tool.major]
    is_free = tool.operation.is_preview or calendar.is_due(tool.operation, major)
    return major.name in calendar.held and not is_free


def _endpoint_changes(old: Mcp | None, new: Mcp | None, *, is_promised: bool) -> Iterator[Finding]:
    if not (old and new):
        if (either := new or old) and not either.tools:
            change = "was added" if new else "was removed"
            yield Finding(rules.DETAIL_CHANGED, "MCP endpoint", change, either.position)
        return
    rule, at = rules.MCP_ENDPOINT_NARROWED if is_promised else rules.DETAIL_CHANGED, new.position
    if old.major != new.major:
        change = f"takes its tools from {new.major}, and no longer from {old.major}"
        yield Finding(rules.DETAIL_CHANGED, "MCP endpoint", change, at)
    for path in (path for path in new.paths if path not in old.paths):
        yield Finding(rules.DETAIL_CHANGED, path, "now serves MCP", at)
    for path in (path for path in old.paths if path not in new.paths):
        yield Finding(rule, path, "no longer serves MCP", at)
    if old.is_lenient and not new.is_lenient:
        yield Finding(rule, "lenient", "was turned off", at)
    if new.max_batch < old.max_batch:
        yield Finding(rule, "max_batch", f"fell from {old.max_batch} to {new.max_batch}", at)


def _differences(
    tools: list[tuple[Tool, Tool]], old: Major, new: Major, calendar: Calendar
) -> Iterator[Finding]:
    unchanged = UnchangedRefs(old.schemas, new.schemas)
    inputs = SchemaComparison(unchanged, "request", calendar)
    outputs = SchemaComparison(unchanged, "response", calendar)
    security = Security(old, new)
    for was, now in tools:
        label = _label(now)
        use = Use(label=label, operation=label, position=now.position, place="arguments")
        if now.operation.is_preview:
            yield Finding(rules.OPERATION_MADE_PREVIEW, label, "is now a preview", now.position)
        inputs.add(was.arguments, now.arguments, use)
        if was.result is not None:
            use = replace(use, label=f"{label} result", place="result")
            outputs.add(was.result, True if now.result is None else now.result, use)
        yield from security.compare(was.operation, now.operation, label, is_served=True)
    yield from inputs.findings()
    yield from outputs.findings()
