"""Time, in Unix milliseconds."""

import time

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR


def now() -> int:
    return time.time_ns() // 1_000_000


def seconds_until(moment: int) -> int:
    """Rounded up, so that whoever waits this long is not early."""
    return max(-((now() - moment) // SECOND), 0)
