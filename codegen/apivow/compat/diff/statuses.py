"""The statuses and error codes that an operation gains and loses."""

from collections.abc import Collection, Iterator, Mapping
from functools import partial

from apivow.common.statuses import status_key
from apivow.compat import rules
from apivow.compat.findings import Finding
from apivow.contract.extensions import FAILURE_STATUSES_KEY
from apivow.contract.failures import failure_codes, failure_status, refusals_of
from apivow.contract.model import ErrorCode, Operation, Registries, Response

_ASKED_FOR_WITH = {"304": {"if-none-match", "if-modified-since"}, "206": {"range"}}


def covering(operation: Operation, status: str) -> Response | None:
    """`default` stands for a success only where no other response does."""
    response = operation.response_for(status)
    return response if status[0] not in "123" or response in operation.successes else None


def exact_success_changes(old: Operation, new: Operation, label: str) -> Iterator[Finding]:
    """For a bridge between majors, which maps each status to itself."""
    for verb, statuses in zip(("lost", "gained"), _unmatched_successes(old, new), strict=True):
        for status in statuses:
            yield Finding(rules.STATUS_CHANGED, label, f"{verb} the status {status}", new.position)


def webhook_status_changes(old: Operation, new: Operation, label: str) -> Iterator[Finding]:
    """The client answers, so every status that it could give must still be taken."""
    lost = [status for status in _declared(old) if not covering(new, status)]
    for status in lost:
        yield Finding(rules.STATUS_CHANGED, label, f"lost the status {status}", new.position)
    yield from _reports(old, new, told=lost)


def status_changes(
    old: Operation, new: Operation, label: str, registries: tuple[Registries, Registries] | None
) -> Iterator[Finding]:
    """`registries` are a project's, whose framework adds errors of its own."""
    finding = partial(Finding, subject=label, position=new.at("responses"))
    lost, gained = _unmatched_successes(old, new)
    headers = {name for location, name in (p.key for p in old.parameters) if location == "header"}
    # These go only to a client that asks for them with a header.
    unasked = {status for status, asking in _ASKED_FOR_WITH.items() if not asking & headers}
    surprises = [status for status in gained if status not in unasked]
    lost += [s for s in _declared(old) if s not in _declared(new) and f"{s[0]}XX" in surprises]
    is_left = any(response.status not in _ASKED_FOR_WITH for response in new.successes)
    told = [*lost, *surprises] if surprises or (lost and not is_left) else []
    if told:
        yield finding(rules.STATUS_CHANGED, change=_swap("status", lost, surprises))
    yield from _failure_changes(old, new, label)
    errors = _Errors(old, new, registries)
    codes, statuses = errors.codes(), errors.statuses()
    if all(codes):
        was, now = ([errors.named(code) for code in side] for side in codes)
        change = _swap("error", was, now)
        yield finding(rules.ERROR_REPLACED, change=change, position=new.at("x-errors"))
    elif all(statuses):
        yield finding(rules.ERROR_REPLACED, change=_swap("status", *statuses))
    told += [*statuses[0], *statuses[1]] if all(statuses) else []
    yield from _reports(old, new, told)
    before, after = _codes(old), _codes(new)
    for code in () if all(codes) else sorted(before ^ after):
        change = "may now be raised" if code in after else "is no longer raised"
        yield Finding(rules.ERROR_CODE_CHANGED, f"error {code}", change, new.at("x-errors"))


def _failure_changes(old: Operation, new: Operation, label: str) -> Iterator[Finding]:
    for failure in (failure for failure in refusals_of(old) if failure in refusals_of(new)):
        if (was := failure_status(failure, old)) != (now := failure_status(failure, new)):
            change = f"answered `{failure}` with {was}, and now does with {now}"
            yield Finding(rules.ERROR_REPLACED, label, change, new.at(FAILURE_STATUSES_KEY))


class _Errors:
    """What was lost and what was gained. What the framework sends on the other side is neither."""

    def __init__(
        self, old: Operation, new: Operation, registries: tuple[Registries, Registries] | None
    ) -> None:
        self._operations = old, new
        self._registries = registries or (Registries(), Registries())
        # The framework's 404 is for a path that does not parse, and says nothing of the handler's.
        self._refusals = [
            {*refusals_of(side)} - {"not_found"} if registries else set() for side in (old, new)
        ]
        # A code whose status changes has a finding of its own.
        self._known: Mapping[str, ErrorCode] = {
            **self._registries[1].http_errors,
            **self._registries[0].http_errors,
        }

    def codes(self) -> tuple[list[str], list[str]]:
        old, new = map(_codes, self._operations)
        if old == new:
            return [], []
        was, now = (
            {
                code.name
                for failure, code in failure_codes(registries, op).items()
                if failure in refusals
            }
            for registries, op, refusals in zip(
                self._registries, self._operations, self._refusals, strict=True
            )
        )
        return sorted(old - new - now), sorted(new - old - was)

    def statuses(self) -> tuple[list[str], list[str]]:
        old, new = map(self._statuses, self._operations)
        was, now = (
            {str(failure_status(name, operation)) for name in refusals}
            for operation, refusals in zip(self._operations, self._refusals, strict=True)
        )
        lost, gained = old - new - now, new - old - was
        return _outside(lost, gained), _outside(gained, lost)

    def named(self, code: str) -> str:
        return f"{self._known[code].status} `{code}`" if code in self._known else f"`{code}`"

    def _statuses(self, operation: Operation) -> set[str]:
        raised = (self._known[code].status for code in operation.errors if code in self._known)
        return {status for status in _declared(operation) if status[0] in "45"} | {
            *map(str, raised)
        }


def _outside(statuses: set[str], others: set[str]) -> list[str]:
    """Less those that `others` only respell, as `4XX` does `404` and the reverse."""
    ranges = {f"{other[0]}XX" for other in others}
    return sorted(s for s in statuses if not status_key(s, others) and s not in ranges)


def _codes(operation: Operation) -> set[str]:
    """A published document lists them as `x-error-codes`."""
    published = operation.node.get("x-error-codes")
    return {*operation.errors, *map(str, published if isinstance(published, list) else ())}


def _declared(operation: Operation) -> list[str]:
    return [response.status for response in operation.responses]


def _unmatched_successes(old: Operation, new: Operation) -> tuple[list[str], list[str]]:
    """Those lost and those gained. A `2XX` that now stands for a `200` is not lost."""
    lost, gained = (
        [status for status in _declared(side) if status[0] in "123" and not covering(other, status)]
        for side, other in ((old, new), (new, old))
    )
    narrowed = {f"{status[0]}XX" for status in _declared(new)}
    return [status for status in lost if status not in narrowed], gained


def _reports(old: Operation, new: Operation, told: Collection[str]) -> Iterator[Finding]:
    """These tend to come to all operations at once, so they share a subject."""
    before, after = {*_declared(old)}, {*_declared(new)}
    for status in sorted((before ^ after) - {*told}):
        rule = rules.SUCCESS_STATUS_CHANGED if status[0] in "123" else rules.ERROR_STATUS_CHANGED
        change = "was added" if status in after else "was removed"
        yield Finding(rule, f"status {status}", change, new.node.child("responses").at(status))


def _swap(noun: str, lost: list[str], gained: list[str]) -> str:
    was, now = " and ".join(lost), " and ".join(gained)
    if lost and gained:
        return f"replaced the {noun} {was} with {now}"
    return f"{'lost' if lost else 'gained'} the {noun} {was or now}"
