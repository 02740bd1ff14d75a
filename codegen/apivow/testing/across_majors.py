"""Writes through one major, and reads the result through each of the others."""

from collections.abc import Iterator, Sequence
from typing import Any

from schemathesis import GenerationMode

from apivow.common.paths import VARIABLE
from apivow.contract.model import Major, Operation
from apivow.testing.agreement import differences
from apivow.testing.app_under_test import SAFE_METHODS, AppUnderTest, reachable
from apivow.testing.cases import boundary_cases, random_cases
from apivow.testing.exchanges import Client, Exchange, Read, answer_of, set_path
from apivow.testing.fuzzing import without_noise
from apivow.testing.outcome import Fault, Outcome, Plan

_VALID = GenerationMode.POSITIVE


def fuzz_across_majors(target: AppUnderTest, major: Major, _prefix: str, plan: Plan) -> Outcome:
    outcome = Outcome()
    live = [m for m in target.contract.majors.values() if not m.is_surface and reachable(m)]
    if major.is_surface or len(live) < 2:
        return outcome
    writer = Client(target, major, plan.origin)
    readers = [Client(target, other, plan.origin) for other in live if other is not major]
    with without_noise():
        for write, reads in _writes(writer, plan):
            for reader in readers:
                for read in reads:
                    _compare(write, read, writer, reader, outcome)
    return outcome


def _writes(writer: Client, plan: Plan) -> Iterator[tuple[Exchange, list[Read]]]:
    """Those that succeed. What one makes is what later ones change, and at last delete."""
    made: dict[str, Sequence[Any]] = {}
    operations = [op for op in reachable(writer.major) if op.method not in SAFE_METHODS]
    for operation in sorted(operations, key=lambda op: (op.method == "DELETE", op.path.count("{"))):
        if not plan.covers(operation.id) or not (source := writer.source(operation)):
            continue
        drawn = random_cases(source, _VALID, plan.examples, plan.seed)
        for case in (*boundary_cases(source, _VALID), *drawn):
            for path, values in made.items():
                if _is_at_or_under(operation, path):
                    set_path(case, operation, values)
            writer.make_real(operation, case)
            if (write := writer.send(operation, case)).is_success:
                reads = list(writer.reads_after(write))
                made |= {
                    read.operation.path: read.path_values for read in reads if read.path_values
                }
                yield write, reads


def _is_at_or_under(operation: Operation, path: str) -> bool:
    return f"{operation.path}/".startswith(f"{path}/") and "{" not in operation.path[len(path) :]


def _compare(write: Exchange, read: Read, writer: Client, reader: Client, outcome: Outcome) -> None:
    operation = reader.reads.get(read.operation.id)
    if not operation or len(VARIABLE.findall(operation.path)) != len(read.path_values):
        return
    own, other = writer.read(read), reader.read(Read(operation, read.path_values))
    label = f"{reader.major.name} {operation.label}"
    outcome.statuses[label][other.status] += 1
    problem = next(_problems(write, own, other, writer.target), None)
    # What changes between two reads of one major, such as a count of views, is no fault.
    if problem and problem in _problems(write, writer.read(read), other, writer.target):
        title, detail = problem
        commands = "\n".join(exchange.case.as_curl_command() for exchange in (write, other))
        title = f"{title} after a write through {writer.major.name}"
        outcome.add(Fault(label, title, f"{detail}\n{answer_of(other.response)}".strip(), commands))


def _problems(
    write: Exchange, own: Exchange, other: Exchange, target: AppUnderTest
) -> Iterator[tuple[str, str]]:
    if other.status == 500:
        yield "Server error", ""
    names = list(target.contract.majors)
    first, last = sorted(names.index(exchange.major.name) for exchange in (own, other))
    changes = {*own.operation.meaning_changed_in, *other.operation.meaning_changed_in}
    if changes.intersection(names[first + 1 : last + 1]):
        return
    if (own.is_success and other.status == 404) or (own.status == 404 and other.is_success):
        yield "The majors disagree on what exists", f"{own.major.name} answered {own.status}."
    if own.is_success and other.is_success:
        majors = [target.contract.majors[name] for name in names[first + 1 : last]]
        between = majors if own.major.number < other.major.number else majors[::-1]
        for difference in differences(write.case.body, own, other, between):
            yield "A value is lost or changed", difference
