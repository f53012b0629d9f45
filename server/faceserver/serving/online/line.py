"""Who has a seat, and who waits for one. It lives in memory only, since nothing is stored before consent."""

import time
from collections.abc import Callable

from facecommon.messages import Refused

SILENCE_S = 90.0  # a tab in the background may be let to ask only once a minute
MAX_WAITING = 5000


class Line:
    def __init__(self, seats: int, idle_s: float, clock: Callable[[], float] = time.monotonic) -> None:
        """A browser loses its seat when it falls silent, or has only kept in touch for `idle_s`."""
        self._seats, self._idle_s, self._clock = seats, idle_s, clock
        # Each maps a key to when it was last heard from. The waiting stand in the order of their arrival.
        self._seated: dict[str, float] = {}
        self._waiting: dict[str, float] = {}
        self._booths: dict[str, float] = {}
        self._active_at: dict[str, float] = {}
        self._swept_at = clock()

    def knows(self, key: str) -> bool:
        """Safe from any thread."""
        return key in self._seated or key in self._waiting

    def seat(self, key: str) -> None:
        """Whoever is in mid-session has a seat, free or not."""
        self._seated[key] = self._active_at[key] = self._clock()
        self._waiting.pop(key, None)

    def keep(self, key: str) -> None:
        now = self._clock()
        if key in self._seated and now - self._active_at[key] < self._idle_s:
            self._seated[key] = now

    def leave(self, key: str) -> None:
        """By a browser's key, or the token of a session in the lab."""
        self._booths.pop(key, None)
        self._seated.pop(key, None)
        self._active_at.pop(key, None)

    def note_booth(self, token: str) -> None:
        """Each session in the lab takes a seat from the newcomers."""
        self._booths[token] = self._clock()
        self._sweep()

    def place(self, key: str) -> int:
        """0 once this newcomer has a seat; until then their place in the line, from 1."""
        self._sweep()
        if key not in self._seated:
            if key not in self._waiting and len(self._waiting) >= MAX_WAITING:
                raise Refused("busy", "The waiting line is full.")
            self._waiting[key] = self._clock()
            free = max(self._seats - len(self._seated) - len(self._booths), 0)
            ahead = list(self._waiting).index(key)
            if ahead >= free:
                return ahead - free + 1
        self.seat(key)
        return 0

    def _sweep(self) -> None:
        now = self._clock()
        if now - self._swept_at < 1:
            return
        self._swept_at = now
        for heard_at in (self._seated, self._waiting, self._booths):
            for key in [key for key, moment in heard_at.items() if now - moment > SILENCE_S]:
                del heard_at[key]
                self._active_at.pop(key, None)
