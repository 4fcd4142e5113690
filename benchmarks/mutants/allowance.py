"""Time is counted in core-seconds, so that a busy machine gives the same results."""

import contextlib
from collections.abc import Callable

import psutil

_SECONDS_BETWEEN_LOOKS = 0.5


class OutOfTime(Exception):
    pass


def core_seconds(pid: int | None = None) -> float:
    """Of a process and all below it, alive or waited for."""
    total = 0.0
    with contextlib.suppress(psutil.NoSuchProcess):
        top = psutil.Process(pid)
        for process in (top, *top.children(recursive=True)):
            with contextlib.suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
    return total


class Allowance:
    """For one process at a time."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._by_process = seconds, dict[int, float]()

    @property
    def spent(self) -> float:
        return sum(self._by_process.values())

    def wait(self, pid: int, is_done: Callable[[float], bool]) -> None:
        """`is_done` waits for up to the seconds that it is given."""
        while True:
            done = is_done(_SECONDS_BETWEEN_LOOKS)
            self._by_process[pid] = max(self._by_process.get(pid, 0.0), core_seconds(pid))
            if done:
                return
            if self.spent > self._seconds:
                raise OutOfTime

    def require_some(self) -> None:
        if self.spent > self._seconds:
            raise OutOfTime
