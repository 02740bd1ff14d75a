"""The gate: what changed between two contracts, and whether a client could break.

`values` answers questions on JSON values, `schemas` turns them into findings on schemas, and the
modules here apply both to operations, registries and policy.
"""

from apivow.compat.findings import Finding
from apivow.compat.fit import misfits
from apivow.compat.gate import compare_contracts, compare_documents

__all__ = ["Finding", "compare_contracts", "compare_documents", "misfits"]
