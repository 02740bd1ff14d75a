"""Compares old schemas with new ones by the values that they accept."""

from apivow.compat.schemas.comparison import SchemaComparison, Use

__all__ = ["SchemaComparison", "Use"]
