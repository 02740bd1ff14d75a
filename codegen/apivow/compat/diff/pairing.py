"""Which new operation, webhook or callback stands for each old one."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TypeAlias

from apivow.contract.model import Operation
from apivow.contract.nodes import Node, resolve

Pair: TypeAlias = tuple[Operation | None, Operation | None]


def is_promised(operation: Operation) -> bool:
    return operation.visibility != "internal" and not (operation.retired or operation.is_preview)


def served_pairs(olds: Sequence[Operation], news: Sequence[Operation]) -> Iterator[Pair]:
    """The names of a path's variables are never sent, so they may change."""
    by_route = {new.route(): new for new in reversed(news)}
    by_label = {new.label: new for new in news}
    pairs = [(old, by_label.get(old.label) or by_route.get(old.route())) for old in olds]
    taken = {id(new) for _, new in pairs}
    yield from pairs
    yield from ((None, new) for new in news if id(new) not in taken)


def webhook_pairs(olds: Sequence[Operation], news: Sequence[Operation]) -> Iterator[Pair]:
    return _pairs(olds, news, lambda webhook: webhook.label)


def callback_pairs(old: Operation, new: Operation, documents: tuple[Node, Node]) -> Iterator[Pair]:
    """Several callbacks may share a URL, so their names count too."""
    names = {
        id(item): name
        for operation, document in zip((old, new), documents, strict=True)
        for name, callback in operation.node.child("callbacks").items()
        for item in resolve(callback, document)[0].values()
    }
    return _pairs(
        old.callbacks,
        new.callbacks,
        lambda callback: (names[id(callback.path_item)], callback.label),
        lambda callback: callback.label,
        lambda callback: (names[id(callback.path_item)], callback.method),
    )


def _pairs(
    olds: Sequence[Operation], news: Sequence[Operation], *keys: Callable[[Operation], Hashable]
) -> Iterator[Pair]:
    """By the first key, and those that are left by the next."""
    for key in keys:
        waiting: dict[Hashable, list[Operation]] = {}
        for new in news:
            waiting.setdefault(key(new), []).append(new)
        left = []
        for old in olds:
            if matches := waiting.get(key(old)):
                yield old, matches.pop(0)
            else:
                left.append(old)
        olds, news = left, [new for matches in waiting.values() for new in matches]
    yield from ((old, None) for old in olds)
    yield from ((None, new) for new in news)
