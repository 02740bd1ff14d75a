"""The rules on dates: notice is given in good time, and never taken back.

No finding's words depend on today's date, so that a waiver can quote them.
"""

from calendar import monthrange
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date

from apivow.compat import rules
from apivow.compat.findings import Finding
from apivow.contract.model import Deprecation, Major, Operation, Policy
from apivow.contract.nodes import Position


@dataclass(frozen=True)
class Calendar:
    today: date
    policy: Policy
    is_live: bool = True
    """Whether the change is being made today. Two documents may be of any age."""
    held: Collection[str] = ()
    """The majors that the policy does not let go yet."""
    baseline_day: date | None = None
    """A day on which the old document is known to have stood, so before the change."""

    @property
    def _earliest_day(self) -> date | None:
        """On which the change can have been made."""
        return self.today if self.is_live else self.baseline_day

    def is_due(self, operation: Operation, major: Major) -> bool:
        """Whether it is deprecated and past its sunset. Its major's counts once that may go."""
        notice = operation.deprecation if major.name in self.held else operation.notice
        return bool(
            operation.deprecated and notice and notice.sunset and notice.sunset <= self.today
        )

    def deprecation_changes(
        self, old: Deprecation | None, new: Deprecation | None, subject: str
    ) -> Iterator[Finding]:
        if not new or (old and (old.since, old.sunset) == (new.since, new.sunset)):
            return
        at, announced = new.position, old.sunset if old else None
        found = [*self.backdating(old.since if old else None, new.since, subject, "since", at)]
        if new.sunset and announced and new.sunset < announced:
            change = f"has its sunset moved from {announced} to {new.sunset}"
            found.append(Finding(rules.SUNSET_MOVED_EARLIER, subject, change, at))
        elif new.sunset and not (old and announced and old.since == new.since):
            notice, least = (new.sunset - new.since).days, self.policy.min_deprecation_days
            day = (
                self._earliest_day if old and not announced else None
            )  # The date is news only now.
            if notice < least:
                change = f"gives {notice} days' notice of its sunset; the policy asks for {least}"
                found.append(Finding(rules.SUNSET_TOO_SOON, subject, change, at))
            elif day and self._notice(day, new.sunset) < least:
                change = (
                    f"gains a sunset, {new.sunset}, with less than the policy's {least} days left"
                )
                found.append(Finding(rules.SUNSET_TOO_SOON, subject, change, at))
            elif (
                not (found or announced or self.is_live)
                and self._notice(self.today, new.sunset) < least
            ):
                change = (
                    f"has a new sunset, {new.sunset}, and the files do not show that it was "
                    f"announced {least} days ahead (`--today` gives the day of the change)"
                )
                found.append(Finding(rules.SUNSET_TOO_SOON, subject, change, at, is_undecided=True))
        change = f"is deprecated since {new.since}"
        change += f", with a sunset on {new.sunset}" if new.sunset else ""
        yield from found or [Finding(rules.DEPRECATION_ANNOUNCED, subject, change, at)]

    def _notice(self, day: date, sunset: date) -> int:
        """The most that an announcement of that day may claim, in days."""
        return (sunset - day).days + self.policy.max_backdating_days

    def backdating(
        self, old: date | None, new: date | None, subject: str, key: str, at: Position
    ) -> Iterator[Finding]:
        if not (new and (day := self._earliest_day)) or (old and old <= new):
            return
        if (day - new).days > self.policy.max_backdating_days:
            known = (
                "that day has passed" if self.is_live else f"the baseline did not say so on {day}"
            )
            change = f"gives {new} as `{key}`, but {known}"
            yield Finding(rules.DATE_BACKDATED, subject, change, at)


def months_after(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    if year > date.max.year:
        return date.max
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))
