import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from faceserver import parallel
from helpers import eventually
from processes import has_ended

SLEEPERS = """
import os, sys, time, pathlib
from joblib.externals import loky
from faceserver import parallel
loky.cpu_count, parallel.BYTES_PER_WORKER, parallel.WORTH_SPAWNING_S = lambda: 2, 1, 0
if sys.argv[2] == "spawned":
    parallel._can_fork = lambda: False
def job(seconds, folder=pathlib.Path(sys.argv[1])):
    if seconds:
        (folder / str(os.getpid())).touch()
    time.sleep(seconds)
parallel.parallel_map(job, [0] + [100] * 20, "Sleeping")
"""


@pytest.fixture(params=["forked", "spawned"])
def workers(request, monkeypatch):
    if request.param == "forked" and sys.platform != "linux":
        pytest.skip("only Linux forks")
    monkeypatch.setattr(parallel, "_can_fork", lambda: request.param == "forked")
    monkeypatch.setattr(parallel, "WORTH_SPAWNING_S", 0)
    return request.param


def test_results_keep_their_order_and_errors_their_type(workers):
    assert parallel.parallel_map(abs, range(0, -20, -1), "") == list(range(20))
    assert parallel.parallel_map(abs, [], "") == []
    with pytest.raises(ValueError, match="invalid literal"):
        parallel.parallel_map(int, ["1", "2", "x"], "")


def test_work_goes_on_during_the_block(workers, tmp_path):
    paths = [tmp_path / name for name in "abc"]
    with parallel.started(Path.touch, paths, "") as results:
        eventually(lambda: all(map(Path.exists, paths)))
        assert results() == [None] * 3


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_an_error_in_the_block_does_not_wait_for_the_workers(workers):
    start = time.monotonic()
    with pytest.raises(KeyError), parallel.started(time.sleep, [0, *[100] * 20], ""):
        raise KeyError
    assert time.monotonic() - start < 50


def test_nothing_is_forked_beside_another_thread():
    with ThreadPoolExecutor(1) as pool:
        assert not pool.submit(parallel._can_fork).result()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_command_leaves_no_process(tmp_path, how, workers):
    arguments = [sys.executable, "-c", SLEEPERS, tmp_path, workers]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as command:
        try:
            eventually(lambda: len(list(tmp_path.iterdir())) == 2)
            children = psutil.Process(command.pid).children(recursive=True)
        finally:
            command.send_signal(how)
        eventually(lambda: all(map(has_ended, children)))
        if how == signal.SIGTERM:
            assert command.stderr.read() == ""
    assert command.returncode != 0
