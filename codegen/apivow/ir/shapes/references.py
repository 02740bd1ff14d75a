"""Which records and aliases refer to which."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from apivow.common.graphs import closure
from apivow.ir.shapes.model import Alias, Record, Shape, TaggedUnion, inner_shapes


def named_shapes(roots: Iterable[Shape]) -> list[Record | Alias]:
    """All that the roots are made of, at any depth."""
    return closure(_named_in(roots), _used_by)


def holders(
    shapes: list[Record | Alias], test: Callable[[Record | Alias], bool]
) -> list[Record | Alias]:
    """Those that pass the test, or that lead to one that does."""
    users: defaultdict[Record | Alias, list[Record | Alias]] = defaultdict(list)
    for shape in shapes:
        for used in _used_by(shape):
            users[used].append(shape)
    return closure(filter(test, shapes), users.__getitem__)


def _used_by(shape: Record | Alias) -> Iterator[Record | Alias]:
    return _named_in([shape.shape] if isinstance(shape, Alias) else (f.shape for f in shape.fields))


def _named_in(shapes: Iterable[Shape]) -> Iterator[Record | Alias]:
    for shape in shapes:
        if isinstance(shape, Record | Alias):
            yield shape
        yield from _named_in(inner_shapes(shape))
        if isinstance(shape, TaggedUnion):
            yield from _named_in(member for _, member in shape.members)
