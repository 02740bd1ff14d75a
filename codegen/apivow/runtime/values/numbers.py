"""Gives each exactly read number the type that its place calls for."""

import marshal
from decimal import Decimal
from typing import Any

from apivow.runtime.values.fits import Choices, Fit, ScalarFit, is_whole


def may_hold_decimals(value: Any) -> bool:
    """marshal walks plain JSON at the speed of C, and stops at anything else."""
    try:
        marshal.dumps(value)
    except ValueError:
        return True
    return False


def with_typed_numbers(value: Any, fit: Fit, choices: Choices) -> Any:
    if isinstance(value, float | Decimal):
        fit = fit.chosen(value, choices)
        return _typed(value, fit.type if isinstance(fit, ScalarFit) else None)
    if not isinstance(value, dict | list):
        return value
    fits = fit.chosen(value, choices).parts(value)
    items = [
        item if type(item) in (str, int) else with_typed_numbers(item, own, choices)
        for item, own in zip(
            value.values() if isinstance(value, dict) else value, fits, strict=False
        )
    ]
    return dict(zip(value, items, strict=True)) if isinstance(value, dict) else items


def _typed(number: float | Decimal, wanted: type | None) -> int | float | Decimal:
    if wanted is Decimal or (wanted is not int and isinstance(number, float)):
        return number
    if not is_whole(number):
        return number if wanted is int else float(number)
    exact = number if isinstance(number, Decimal) else Decimal(repr(number))
    return (
        float(exact) if wanted is not int and Decimal(repr(float(exact))) == exact else int(exact)
    )
