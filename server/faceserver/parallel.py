"""One job per participant, on every core, with a progress bar."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psutil
from rich.progress import track
from threadpoolctl import threadpool_limits

WORTH_SPAWNING_S = 3.0  # a process that is not forked takes about one to import what it needs
BYTES_PER_WORKER = 1.5e9  # a full grid
IDLE_WORKER_S = 0.5  # then it gives its memory back

_work: tuple[Callable[[Any], Any], Sequence[Any]]  # in a worker


def parallel_map[Item, Result](job: Callable[[Item], Result], items: Sequence[Item], description: str) -> list[Result]:
    with started(job, items, description) as results:
        return results()


@contextmanager
def started[Item, Result](
    job: Callable[[Item], Result], items: Sequence[Item], description: str
) -> Iterator[Callable[[], list[Result]]]:
    """Lets the block do other work meanwhile. Yields a function that waits for the results."""
    with threadpool_limits(1, "blas"):
        first = [] if _can_fork() else _until_worth_spawning(job, items)
        with _in_workers(job, items[len(first) :]) as rest:
            yield lambda: first + list(track(rest, description, total=len(items), completed=len(first)))


def _can_fork() -> bool:
    """A fork has nothing to import or unpickle. But macOS's libraries break in one, as may another thread's locks."""
    return sys.platform == "linux" and threading.active_count() == 1


def _until_worth_spawning[Item, Result](job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    results, start = [], time.monotonic()
    for item in items:
        results.append(job(item))
        left = len(items) - len(results)
        if left > 1 and (time.monotonic() - start) / len(results) * left > WORTH_SPAWNING_S:
            break
    return results


@contextmanager
def _in_workers[Item, Result](job: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Iterator[Result]]:
    if not items:
        yield iter(())
        return
    from joblib.externals import loky

    others = set(multiprocessing.active_children())
    room_for = int(psutil.virtual_memory().available / BYTES_PER_WORKER)
    forks = _can_fork()
    pool = loky.ProcessPoolExecutor(
        max(1, min(loky.cpu_count(), room_for, len(items))),
        context=multiprocessing.get_context("fork") if forks else None,
        # A worker that timed out may be replaced from the pool's thread, and forking is not safe there.
        timeout=None if forks else IDLE_WORKER_S,
        initializer=_take_work,
        initargs=(os.getpid(), job, items),
    )
    try:
        futures = [pool.submit(_do, place) for place in range(len(items))]
        with _ended_by_sigterm():
            yield (future.result() for future in futures)
    except BaseException:
        # The pool's own `kill_workers` fails while jobs are waiting.
        for worker in set(multiprocessing.active_children()) - others:
            with suppress(psutil.NoSuchProcess):
                psutil.Process(worker.pid).kill()
        raise
    finally:
        pool.shutdown()


def _take_work[Item, Result](parent: int, job: Callable[[Item], Result], items: Sequence[Item]) -> None:
    global _work
    _work = job, items
    follow_parent(parent)
    threadpool_limits(1)


def _do(place: int) -> Any:
    job, items = _work
    return job(items[place])


def follow_parent(pid: int) -> None:
    """Runs in each worker, and ends it when its parent has ended, even by `kill -9`."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _ended_by_sigterm() -> Iterator[None]:
    """`kill` then unwinds the stack as Ctrl-C does, so that the pool and half-written files are cleared away."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
