"""The headers that announce a deprecation, as RFC 9745 and RFC 8594 write them."""

from datetime import UTC, date, datetime, time
from email.utils import format_datetime

from apivow.contract.model import Notice, Policy
from apivow.emit.source import Code, call


def notice_headers(notice: Notice | None, policy: Policy) -> Code | None:
    if not notice:
        return None
    day = notice.since if policy.deprecation_header == "date" else None
    since = f"@{_midnight(day).timestamp():.0f}" if day else "true"
    sunset = notice.sunset and format_datetime(_midnight(notice.sunset), usegmt=True)
    return call("Notice", since, sunset=sunset, link=notice.link)


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)
