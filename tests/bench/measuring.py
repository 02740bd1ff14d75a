"""What the suites share."""

import subprocess
import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """Our cost beside another's. Lower is better."""

    work: str
    ours: float
    unit: str
    peer: str = ""
    """Empty where the figure stands alone."""
    theirs: float = 1
    at_most: float | None = None
    """The target for the ratio, or for the figure if it stands alone."""

    def __str__(self):
        ratio = self.ours / self.theirs
        has_target = self.at_most is not None
        cells = [
            self.work,
            _amount(self.ours, self.unit),
            f"{self.peer}: {_amount(self.theirs, self.unit)}" if self.peer else "",
            f"{ratio:.3g}" if self.peer else "",
            f"≤ {self.at_most:.3g}" if has_target else "",
            ("met" if ratio <= self.at_most else "missed") if has_target else "",
        ]
        return f"| {' | '.join(cells)} |"


def _amount(number, unit):
    return f"{number:,.0f} {unit}" if number >= 100 else f"{number:.3g} {unit}"


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


# A child's peak memory starts at its parent's, so a small process stands between.
_METER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
seconds, usage = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def cost_of(*command, cwd=None, statuses=(0,)):
    """Of one run, children included. The memory is the largest process's peak."""
    metered = [sys.executable, "-S", "-c", _METER, *map(str, command)]
    status, *figures = subprocess.check_output(metered, cwd=cwd).split()
    if int(status) not in statuses:
        raise RuntimeError(f"{command} failed.")
    return Cost(*map(float, figures))
