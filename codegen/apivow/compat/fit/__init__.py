"""How each major is served by the handlers of the implemented one.

An operation that fits as it is goes straight to its handler. Any other is converted for the
neighbouring major, which serves it in turn. What cannot be converted needs an adapter.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from apivow.compat.diff.registries import messages_of
from apivow.compat.fit.operations import misfits
from apivow.compat.fit.socket import shares_socket
from apivow.compat.fit.steps import StepPlanner
from apivow.compat.fit.values import Renames
from apivow.contract.model import Contract
from apivow.contract.renames import parameters_of, says_renamed, schemas_of
from apivow.ir.api import Api
from apivow.ir.bridges import Fit


def fits(contract: Contract, apis: Mapping[str, Api]) -> dict[str, Fit]:
    """For each major that the implemented one serves, and each retired one on its way there."""
    majors = [api for api in apis.values() if not api.major.is_surface]
    middle = majors.index(apis[contract.implemented])
    found: dict[str, Fit] = {}
    for side in (majors[middle::-1], majors[middle:]):
        while _is_retired(side[-1]):
            side = side[:-1]
        for end in range(2, len(side) + 1):
            way = side[:end]
            found[way[-1].major.name] = _fit(way, found.get(way[-2].major.name, Fit()))
    return {
        name: replace(fit, adapted={}, converted={}) if _is_retired(apis[name]) else fit
        for name, fit in found.items()
    }


def _is_retired(api: Api) -> bool:
    return api.major.status == "retired"


def _fit(way: Sequence[Api], onward: Fit) -> Fit:
    """`way` leads from the implemented major to the caller's. `onward` is the neighbour's fit."""
    served, neighbour, caller = way[0], way[-2], way[-1]
    differences = misfits(caller, served)
    for name in _renamed_operations(way) & {operation.id for operation in caller.handled}:
        differences.setdefault(name, ["Something in it was renamed."])
    is_shared = shares_socket(caller.major, served.major) and not _renames_messages(way)
    must_convert_socket = caller.major.socket and not is_shared
    if not (differences or must_convert_socket or caller.major.webhooks):
        return Fit(shares_socket=is_shared)
    planner, adapted = StepPlanner(caller, neighbour), {}
    # Nobody writes adapters or a socket's handlers for a retired major.
    is_retired = _is_retired(neighbour)
    for own in (operation for operation in caller.handled if operation.id in differences):
        reasons = onward.adapted.get(own.id) if is_retired else None
        if reasons := reasons or planner.add_operation(own):
            adapted[own.id] = list(dict.fromkeys([*differences.pop(own.id), *reasons]))
    if must_convert_socket and (not is_retired or onward.shares_socket or onward.converts_socket):
        planner.add_socket()
    planner.add_webhooks()
    step = planner.step(onward.step)
    return Fit(adapted, differences, is_shared, step if step.crossings else None)


def _successors(way: Sequence[Api]) -> list[Api]:
    """Those whose renames lie on the way."""
    return sorted(way, key=lambda api: api.major.number)[1:]


def _renamed_operations(way: Sequence[Api]) -> set[str]:
    """Two names may have changed places, which no comparison of schemas would show."""
    found = set()
    for api in _successors(way):
        renames = Renames(api.major.schemas)
        for operation in api.handled:
            nodes = (parameter.node for parameter in parameters_of(operation))
            if any(map(says_renamed, nodes)) or renames.within(schemas_of(operation)):
                found.add(operation.id)
    return found


def _renames_messages(way: Sequence[Api]) -> bool:
    return any(
        Renames(major.schemas).within([major.schemas.components[m.component] for m in messages])
        for major in (api.major for api in _successors(way))
        if (messages := messages_of(major).values())
    )
