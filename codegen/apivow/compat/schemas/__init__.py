"""Compares old schemas with new ones by the values that they accept.

`apivow.contract.keywords` lists the keywords that are `COMPARED`, and those that are `PROSE`.
"""

from apivow.compat.schemas.comparison import SchemaComparison, Use
from apivow.compat.schemas.deprecations import Dates
from apivow.compat.schemas.unchanged_refs import UnchangedRefs

__all__ = ["Dates", "SchemaComparison", "UnchangedRefs", "Use"]
