"""The headers that announce a deprecation, as RFC 9745 and RFC 8594 write them."""

from datetime import UTC, date, datetime, time
from email.utils import format_datetime

from apivow.contract.model import Major, Operation, Policy
from apivow.emit.python.source import Code, call


def major_notice(major: Major, policy: Policy) -> Code | None:
    is_deprecated = major.deprecation or major.status in ("deprecated", "retired")
    return _notice(major, None, policy) if is_deprecated else None


def operation_notice(operation: Operation, major: Major, policy: Policy) -> Code | None:
    return _notice(major, operation, policy) if operation.deprecated else None


def _notice(major: Major, operation: Operation | None, policy: Policy) -> Code:
    deprecation = major.deprecation_of(operation) if operation else major.deprecation
    if not deprecation:
        return call("Notice", "true")
    as_date = policy.deprecation_header == "date"
    sunset = deprecation.sunset and format_datetime(_midnight(deprecation.sunset), usegmt=True)
    since = f"@{_midnight(deprecation.since).timestamp():.0f}" if as_date else "true"
    return call("Notice", since, sunset=sunset, link=deprecation.link)


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)
