"""Unions whose branches lead to further unions in more ways than could each have a type."""

from apivow.contract.nodes import Node, cached_by_id
from apivow.contract.schemas import Schemas, branches_of

_MOST_WAYS = 64
_MOST_WAYS_PER_BRANCH = 4


class Combinations:
    def __init__(self, schemas: Schemas) -> None:
        self._schemas = schemas
        self._ways = cached_by_id(self._count_ways)
        self.are_too_many = cached_by_id(self._find_too_many)
        """A union that is merely large has as many ways as branches. These grow exponentially."""

    def _find_too_many(self, union: Node) -> bool:
        if (ways := self._ways(union)) <= _MOST_WAYS:
            return False
        nodes = self._schemas.possible_parts([union])
        return ways > _MOST_WAYS_PER_BRANCH * sum(len(branches_of(node)) for node in nodes)

    def _count_ways(self, union: Node) -> int:
        inner = (filter(branches_of, self._schemas.parts(b)) for b in branches_of(union))
        return sum(max(map(self._ways, unions), default=1) for unions in inner)
