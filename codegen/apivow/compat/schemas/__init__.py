"""Compares old schemas with new ones by the values that they accept."""

from apivow.compat.schemas.comparison import SchemaComparison, Use
from apivow.compat.schemas.editions import Editions

__all__ = ["Editions", "SchemaComparison", "Use"]
