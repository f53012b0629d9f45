"""A process that plans trials, so that the learner does not hold the server's interpreter lock.

It holds nothing but caches, so a request that it dies on is simply sent to a new one.
"""

import os
import pickle
import subprocess
import sys
import time
from contextlib import suppress

import structlog

from faceserver.preparation import worker
from faceserver.preparation.worker import PlanFailed, PlanRequest
from faceserver.trials.trial import TrialRecord

ATTEMPTS = 2
PATIENCE_S = 120.0  # the longest plan takes seconds
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
log = structlog.get_logger()


class PlannerProcess:
    """One thread calls `plan`; others may call the rest."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._busy_since: float | None = None
        self._closed = False
        with suppress(OSError):  # `plan` tries again
            self._start()

    def plan(self, request: PlanRequest) -> TrialRecord:
        for _ in range(ATTEMPTS):
            self._busy_since = time.monotonic()
            try:
                reply = self._exchange(request)
            except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
                self._end()
                if self._closed:
                    raise InterruptedError("the server is stopping") from None
                log.warning("a planning process ended", error=repr(error))
                continue
            finally:
                self._busy_since = None
            if isinstance(reply, PlanFailed):
                raise reply
            return reply
        return request.plan()  # slower here, but the same faces

    def end_if_stuck(self) -> None:
        since, process = self._busy_since, self._process
        if process and since is not None and time.monotonic() - since > PATIENCE_S:
            process.kill()

    def close(self) -> None:
        self._closed = True
        self._end()

    def _exchange(self, request: PlanRequest) -> TrialRecord | PlanFailed:
        process = self._process or self._start()
        assert process.stdin and process.stdout
        process.stdin.write(pickle.dumps(request))
        process.stdin.flush()
        reply: TrialRecord | PlanFailed = pickle.load(process.stdout)
        return reply

    def _start(self) -> subprocess.Popen[bytes]:
        if self._closed:
            raise InterruptedError
        # -P keeps the working folder's files from being imported. In a group of its own, it gets no Ctrl-C.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {worker.__name__} import work; work()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD,
            process_group=0,
        )
        return self._process

    def _end(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:  # leaving it closes the pipes and waits
                process.kill()
