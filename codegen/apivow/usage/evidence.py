"""Who uses a part of a contract, by a log. A line that cannot show it is never taken for a no."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from apivow.compat.findings import Caller, Reach
from apivow.contract.diagnostics import CannotRun
from apivow.contract.model import Contract, Notice
from apivow.ir.deprecated_fields import DeprecatedFields, logged_name
from apivow.usage.logs import Call, Log, Tally

SOCKET = "socket"
"""What the log has for a socket's operation."""
_NO_SOCKETS = "0.1.0 wrote some of these lines, and it logged no sockets"


@dataclass(frozen=True)
class Deprecated:
    kind: str
    major: str
    name: str
    notice: Notice | None
    reach: Reach


class Evidence:
    def __init__(self, log: Log, contract: Contract) -> None:
        self.log, self.contract = log, contract
        self.fields = cache(lambda major: DeprecatedFields(contract.majors[major]))
        tools = contract.mcp.tools.values() if contract.mcp else ()
        self._tools = {(tool.major, tool.operation.id) for tool in tools}
        self._calls: defaultdict[tuple[str, str], list[Call]] = defaultdict(list)
        for call in log.calls:
            self._calls[call.major, call.operation].append(call)
        unnamed = [call for call in log.calls if not call.operation]
        self._cut = [call for call in unnamed if call.form == "cut"]
        self._early_mcp = [call for call in unnamed if self._may_be_early_tool_call(call)]
        self._has_early_lines = any(call.form == "early" for call in log.calls)
        named = {(major, operation) for major, operation in self._calls if operation}
        known = {(major, op) for major in contract.majors for op in self.operations_of(major)}
        self.unknown = sorted(named - known)
        """The major and id of each operation in the log that the contract lacks."""
        if not (named & known or self._early_mcp):
            raise CannotRun(
                "No line of the log is a call to an operation of this spec, so it shows nothing of "
                "who calls. Is it this service's log?"
            )

    def _may_be_early_tool_call(self, call: Call) -> bool:
        mcp = self.contract.mcp
        is_answered_post = call.method == "POST" and not call.is_refused
        return bool(mcp and call.form == "early" and call.major == mcp.major and is_answered_post)

    def operations_of(self, name: str) -> set[str]:
        major = self.contract.majors[name]
        return {op.id for op in major.operations} | ({SOCKET} if major.socket else set())

    def of_major(self, major: str, counts: Callable[[Call], bool] = bool) -> Reach:
        logged = {operation for name, operation in self._calls if name == major and operation}
        return self.of_operations(major, logged | self.operations_of(major), counts)

    def of_operations(
        self, major: str, operations: Collection[str], counts: Callable[[Call], bool] = bool
    ) -> Reach:
        misses_sockets = SOCKET in operations and self._has_early_lines
        return Reach(
            self.callers(filter(counts, self.calls_to(major, operations))),
            self.callers(self._unnamed(major, operations)),
            _NO_SOCKETS if misses_sockets else "",
        )

    def of_field(self, major: str, name: str, operations: Collection[str]) -> Reach:
        calls = self.calls_to(major, operations)
        used = {call for call in calls if name in call.deprecated_used.split(",")}
        unused = {c for c in calls if c.form == "whole" and name in c.deprecated_unused.split(",")}
        silent = [call for call in calls if call not in used and call not in unused]
        unclear = self.callers([*silent, *self._unnamed(major, operations)])
        return Reach(self.callers(call for call in calls if call in used), unclear)

    def calls_to(self, major: str, operations: Collection[str]) -> list[Call]:
        return [call for op in sorted(operations) for call in self._calls.get((major, op), ())]

    def _unnamed(self, major: str, operations: Collection[str]) -> list[Call]:
        """The calls that may have been to these operations, but do not say."""
        has_tool = any((major, operation) in self._tools for operation in operations)
        cut = [call for call in self._cut if call.major in (major, "")]
        return cut + (self._early_mcp if has_tool else [])

    def callers(self, calls: Iterable[Call]) -> tuple[Caller, ...]:
        """The busiest first."""
        clients: defaultdict[str, Tally] = defaultdict(Tally)
        for call in calls:
            tally = self.log.calls[call]
            clients[call.client].add(tally.calls, tally.last, tally.agent)
        ordered = sorted(clients.items(), key=lambda pair: (-pair[1].calls, pair[0]))
        return tuple(Caller(name or None, t.calls, t.last, t.agent or None) for name, t in ordered)

    def deprecations(self) -> Iterator[Deprecated]:
        """What is retired is here too, since its callers are already being refused."""
        for name, major in self.contract.majors.items():
            if major.notice:
                yield Deprecated("major", name, name, major.notice, self.of_major(name))
            for operation in major.operations:
                if operation.deprecated or operation.retired:
                    reach = self.of_operations(name, [operation.id])
                    yield Deprecated("operation", name, operation.label, operation.notice, reach)
            if major.status != "retired":
                yield from self._deprecated_fields(name)

    def _deprecated_fields(self, major: str) -> Iterator[Deprecated]:
        fields = self.fields(major)
        labels = {op.id: op.label for op in self.contract.majors[major].operations}
        shared, in_messages = defaultdict(list), self._prefixes_in_messages(major)
        for operation, own in fields.map.operations.items():
            for name in own.names:
                # A component's field goes from all its operations at once.
                shared[labels[operation] if fields.is_own(name) else "", name].append(operation)
        for (label, name), operations in shared.items():
            is_parameter = name in fields.map.operations[operations[0]].root.deprecated.values()
            # A socket's line names no field, so it leaves its client's use in doubt.
            sockets = [SOCKET] if name.startswith(in_messages) else []
            yield Deprecated(
                "parameter" if is_parameter else "field",
                major,
                f"{label} {name}".strip(),
                fields.notice(name, operations[0]),
                self.of_field(major, name, [*operations, *sockets]),
            )

    def _prefixes_in_messages(self, name: str) -> tuple[str, ...]:
        """How the log's names start, for the fields that clients can send over the socket."""
        major = self.contract.majors[name]
        inbound = major.protocol.inbound.values() if major.protocol and major.socket else ()
        envelopes = (major.schemas.components[message.component] for message in inbound)
        components = map(logged_name, major.schemas.reachable(envelopes))
        return tuple(component + step for component in components for step in ".[")
