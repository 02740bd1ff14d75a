"""Which operations of the other majors a bridge can serve, and which need an adapter."""

from collections.abc import Iterator

from apivow.compat import misfits
from apivow.compat.fit.models import Obstacles
from apivow.contract.model import Contract, Major, Operation
from apivow.emit.server.adapters import Adaptations
from apivow.emit.server.interface import Interface


def adaptations(contract: Contract) -> Adaptations:
    served = contract.majors[contract.implemented]
    callers = [
        each
        for each in contract.majors.values()
        if not (each is served or each.is_surface or each.status == "retired")
    ]
    if not callers:
        return {}
    interface = Interface(served, contract)
    return {each.name: _reasons(Interface(each, contract), interface) for each in callers}


def _reasons(caller: Interface, served: Interface) -> dict[str, list[str]]:
    findings = misfits(caller.major, served.major)
    obstacles = Obstacles(caller, served)
    heirs = {each.operation.id: each for tag in served.tags for each in tag.handlers}
    reasons = {}
    for own in (each for tag in caller.tags for each in tag.handlers):
        name = own.operation.id
        if heir := heirs.get(name):
            reasons[name] = [
                *_changes_of_meaning(own.operation, heir.operation, caller.major, served.major),
                *([each.message for each in findings[name]] or obstacles.between(own, heir)),
            ]
        else:
            reasons[name] = [f"{served.major.name} has no handler for `{name}`."]
    return {name: list(dict.fromkeys(found)) for name, found in reasons.items() if found}


def _changes_of_meaning(own: Operation, heir: Operation, *majors: Major) -> Iterator[str]:
    earlier, later = sorted(int(each.name[1:]) for each in majors)
    for name in (*own.meaning_changed_in, *heir.meaning_changed_in):
        if earlier < int(name[1:]) <= later:
            yield f"Its meaning changed in {name}."


def service_of(major: Major, operation: Operation, adapted: Adaptations) -> str:
    """`direct`, `bridged`, `adapted` or `retired`."""
    if operation.retired or major.status == "retired":
        return "retired"
    if major.name not in adapted or operation.serves:
        return "direct"
    return "adapted" if operation.id in adapted[major.name] else "bridged"
