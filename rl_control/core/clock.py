"""Stamps are whole nanoseconds, so that every process computes the same ticks."""

SECOND = 1_000_000_000


def nanoseconds(seconds: float) -> int:
    return round(seconds * SECOND)


class Ticker:
    """Picks, from samples at any rate, the one nearest to each tick of a steady beat."""

    def __init__(self, period: float) -> None:
        self._period = nanoseconds(period)
        self._last: int | None = None
        self._next = 0

    def due(self, stamp: int) -> bool:
        if self._last is None or stamp < self._last or stamp >= self._next + self._period:
            self._last = self._next = stamp
        interval, self._last = stamp - self._last, stamp
        if stamp + interval // 2 < self._next:
            return False
        self._next += self._period
        return True
