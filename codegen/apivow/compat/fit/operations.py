"""Whether one major's operations can be served by the handlers of another."""

from dataclasses import replace

from apivow.compat.diff.operations import OperationDiff
from apivow.compat.findings import Finding, merged
from apivow.contract.model import Major, Operation


def misfits(caller: Major, served: Major) -> dict[str, list[Finding]]:
    """For each operationId of both majors, the reasons why its shapes do not fit; none if they do.

    They fit if `served` takes the requests of `caller`, with the same defaults, and `caller` takes
    the successes of `served`. Paths, styles, security and error responses play no part. As in the
    gate, `served` may have further optional request fields, response fields, media types, events
    and values of open enums.
    """
    operation_diff = OperationDiff(caller, served, on_the_wire=False)
    heirs = {operation.id: operation for operation in served.operations}
    shared = [operation for operation in caller.operations if operation.id in heirs]
    found = []
    for each in shared:
        found += operation_diff.compare(_successes(each), _successes(heirs[each.id]), each.id)
    reasons: dict[str, list[Finding]] = {operation.id: [] for operation in shared}
    for finding in merged([*found, *operation_diff.value_findings()]):
        for operation_id in finding.operations if finding.fails else ():
            reasons[operation_id].append(finding)
    return reasons


def _successes(operation: Operation) -> Operation:
    """`default` stands for success only where nothing else does."""
    successes = tuple(each for each in operation.responses if not each.is_error)
    defaults = tuple(each for each in operation.responses if each.status == "default")
    return replace(operation, responses=successes or defaults)
