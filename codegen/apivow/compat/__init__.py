"""The gate: what changed between two contracts, and whether a client could break.

`schemas` turns the solver's answers into findings on schemas, `diff` applies those to operations,
registries and policy, and `fit` says whether one major's handlers can serve another.
"""

from apivow.compat.findings import Finding
from apivow.compat.fit import fits
from apivow.compat.gate import compare_contracts, compare_documents

__all__ = ["Finding", "compare_contracts", "compare_documents", "fits"]
