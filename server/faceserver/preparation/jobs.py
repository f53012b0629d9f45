"""Jobs that move from lane to lane a step at a time, so that look-ahead yields to work that someone waits for."""

import itertools
import threading
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any

AWAITED = 0  # the rank of a job that someone waits for; a higher rank is less likely to be needed
CLOSING_PATIENCE_S = 10.0  # a thread that a dead card holds must not keep the server alive


@dataclass(eq=False)
class Lane:
    """The threads that do one kind of step, and the jobs that are due for one."""

    on_processor: bool
    has_work: threading.Condition
    due: list[Job[Any]] = field(default_factory=list)


# A job's steps yield the lane of the next one. None puts that step off until someone waits for the job.
type Steps[Result] = Generator[Lane | None, None, Result]


@dataclass(eq=False)
class Job[Result]:
    steps: Steps[Result]
    rank: int
    online: bool  # within a rank, the lab's booths come first
    turn: int  # and then the earlier job
    on_done: Callable[[], None] | None = None
    put_off: bool = False
    dropped: bool = False
    result: Result | None = None
    error: Exception | None = None
    reported: bool = False  # its error has reached a booth, so the next request starts afresh

    @property
    def done(self) -> bool:
        return self.result is not None or self.error is not None or self.dropped


class Scheduler:
    """Each lane takes its likeliest job first. A card never idles, but the processor yields to those who wait."""

    def __init__(self) -> None:
        self.crowd = 1  # once so many wait, no step of look-ahead starts on the processor
        self._lock = threading.Lock()
        self._turns = itertools.count()
        self._awaited: set[Job[Any]] = set()
        self._lanes: list[Lane] = []
        self._threads: list[threading.Thread] = []
        self._open = True

    def add_lane(self, name: str, *, threads: int, on_processor: bool = True) -> Lane:
        lane = Lane(on_processor=on_processor, has_work=threading.Condition(self._lock))
        with self._lock:
            self._lanes.append(lane)
        for _ in range(threads):
            thread = threading.Thread(target=self._work, args=(lane,), name=name, daemon=True)
            self._threads.append(thread)
            thread.start()
        return lane

    def submit[Result](self, steps: Steps[Result], *, rank: int, online: bool = False) -> Job[Result]:
        """The first step runs here, and must do no more than name a lane."""
        job = Job(steps, rank=rank, online=online, turn=next(self._turns))
        if rank == AWAITED:
            with self._lock:
                self._awaited.add(job)
        self._step(job)
        return job

    def promote(self, job: Job[Any]) -> None:
        """Someone now waits for this job. Whoever began to wait first is served first."""
        with self._lock:
            if job.rank == AWAITED or job.done:
                return
            job.rank, job.turn = AWAITED, next(self._turns)
            self._awaited.add(job)
            put_off, job.put_off = job.put_off, False
            self._wake_lanes()
        if put_off:
            self._step(job)

    def drop(self, job: Job[Any]) -> None:
        """A step that has begun runs to its end."""
        with self._lock:
            job.dropped = True
            for lane in self._lanes:
                if job in lane.due:
                    lane.due.remove(job)
        self._finish(job)

    def close(self) -> None:
        with self._lock:
            self._open = False
            for lane in self._lanes:
                lane.has_work.notify_all()
        deadline = time.monotonic() + CLOSING_PATIENCE_S
        for thread in self._threads:
            thread.join(deadline - time.monotonic())

    def _work(self, lane: Lane) -> None:
        while True:
            with self._lock:
                lane.has_work.wait_for(lambda: not self._open or self._next_in(lane))
                job = self._next_in(lane)
                if job is None or not self._open:
                    return
                lane.due.remove(job)
            self._step(job)
            del job  # or an idle thread would keep its faces in memory

    def _next_in(self, lane: Lane) -> Job[Any] | None:
        job = min(lane.due, key=lambda job: (job.rank, job.online, job.turn), default=None)
        processor_is_short = lane.on_processor and len(self._awaited) >= self.crowd
        if job and job.rank != AWAITED and processor_is_short:
            return None
        return job

    def _step(self, job: Job[Any]) -> None:
        try:
            lane = next(job.steps)
        except StopIteration as end:
            job.result = end.value
            self._finish(job)
        except Exception as error:
            job.error = error.with_traceback(None)  # a traceback would keep GPU memory alive
            self._finish(job)
        else:
            self._move(job, lane)

    def _move(self, job: Job[Any], lane: Lane | None) -> None:
        with self._lock:
            if job.dropped:
                return
            if lane is not None:
                lane.due.append(job)
                lane.has_work.notify()
                return
            if job.rank != AWAITED:
                job.put_off = True
                return
        self._step(job)

    def _finish(self, job: Job[Any]) -> None:
        with self._lock:
            if job in self._awaited:
                self._awaited.remove(job)
                if len(self._awaited) < self.crowd:
                    self._wake_lanes()
        if job.on_done:
            job.on_done()

    def _wake_lanes(self) -> None:
        for lane in self._lanes:
            lane.has_work.notify(len(lane.due))
