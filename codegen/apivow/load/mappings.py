"""Discriminators whose `mapping` points nowhere, as bundlers leave them."""

import re
from collections.abc import Iterable

from apivow.contract.diagnostics import Report
from apivow.contract.nodes import Node, reference
from apivow.contract.schemas import CHOICES


def mend_mapping(schema: Node, tags: list[str], components: Iterable[str], report: Report) -> None:
    """`tags` lead nowhere. A bundler names a component after its file, so that name is tried."""
    mapping = schema["discriminator"]["mapping"]
    branches = [
        branch.get("$ref") if isinstance(branch, Node) else None
        for keyword in CHOICES
        if isinstance(schema.get(keyword), list)
        for branch in schema[keyword]
    ]
    names = {name for name in components if not branches or reference(name) in branches}
    is_incomplete = False
    for tag in tags:
        target = mapping.pop(tag)
        name = re.sub(r"\.(ya?ml|json)$", "", target.rpartition("/")[2])
        if name in names:
            mapping[tag], outcome = reference(name), f"it is read as `{name}`"
        else:
            is_incomplete, outcome = True, "the branch is chosen by its schema"
        message = f"The mapping to `{target}` leads nowhere, so {outcome}."
        report.warn("mapping", mapping.at(tag), message, "Point it at a schema.")
    # A branch that lost its tag would get its schema's name, and the real tag would be refused.
    if is_incomplete and any(branch not in mapping.values() for branch in branches):
        del schema["discriminator"]
