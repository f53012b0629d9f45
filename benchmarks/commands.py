"""Everything that a user waits for, through the commands, on a small and a ten times larger input."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import typer

from common import machine, table

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from desk import Desk
from faceclient import connect
from facecommon.messages import Answer
from faceserver.parallel import parallel_map
from faceserver.serving.enrolment import start_session
from faceserver.serving.startup import settle
from faceserver.settings.schema import Settings
from faceserver.simulation.observers import HELD_OUT, observer
from faceserver.simulation.sessions import respond_in_time, run_task
from faceserver.space.painter import thumbnail
from faceserver.study.folder import Study
from helpers import ServerProcess, configure, taste

BIN = Path(sys.executable).parent


def memory(pid):
    """Of a process and its children. Pages that they share count once."""
    process = psutil.Process(pid)
    return sum(one.memory_full_info().pss for one in [process, *process.children(recursive=True)])


def measure(*command):
    """Seconds, and peak memory."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([*map(str, command)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, memory(process.pid))
        with suppress(psutil.TimeoutExpired):
            process.wait(0.2 if time.perf_counter() - start > 0.5 else 0.02)
    assert process.returncode == 0, command
    return time.perf_counter() - start, peak


def simulated(number):
    person = observer(HELD_OUT[number % len(HELD_OUT)], 1000 + number)
    return run_task(Settings(), 8, person, number, respond_in_time)


def fill(study, people):
    """Stores answered trials as a server would have."""
    with study.store() as store:
        design, painter = settle(study, store, "cpu")
        blank = thumbnail(painter.pixels(np.zeros(8)))
        with store.transaction():
            for number, trials in enumerate(people, len(store.people())):
                person = store.add_person(f"p{number}", pilot=False, design=design, about={"group": "ab"[number % 2]})
                session = start_session(store, study.settings, person, visit=1)
                store.add_hold(session, person.participant, "local", "")
                for trial in trials:
                    thumbnails = (blank,) * len(trial.points)
                    store.put_trial(session.id, replace(trial, hold=number + 1, thumbnails=thumbnails))
                    answer = Answer(
                        study="",
                        token="-" * 16,
                        position=trial.position,
                        faces_id="",
                        response=list(trial.response),
                        rt_s=trial.rt_s or 1.0,
                    )
                    store.put_answer(session.id, answer)


def session_timings(folder, answered):
    """Server start to first pair; resuming after `answered` trials; key press to next pair; client start."""
    study = Study(configure(folder, f"trials = {answered + 20}\n[display]\nsize_px = 384"))
    blind = Settings(protocol="paper", trials=1000)
    fill(study, [run_task(blind, 8, observer("veto", 5), 5)[:answered]])
    start, found = time.perf_counter(), {}
    with closing(ServerProcess(folder).start()) as server, connect(server.address) as booth:

        def note(name, seconds):
            found[name] = seconds, memory(server.process.pid)

        next(booth.session("new", pilot=True))
        note("server start to first pair", time.perf_counter() - start)
        start = time.perf_counter()
        session = booth.session("p0", take_over=True)
        trial = next(session)
        note("resume", time.perf_counter() - start)
        waits = []
        for _ in range(5):
            time.sleep(1.5)
            start = time.perf_counter()
            trial.answer(taste(trial), 1.0)
            trial = next(session)
            assert trial.faces  # decodes them
            waits.append(time.perf_counter() - start)
        note("key press to next pair", np.median(waits))
        with closing(Desk(folder)) as desk:
            start = time.perf_counter()
            desk.start("--server", server.address)
            desk.reads("Participant ID")
            found["client start"] = time.perf_counter() - start, memory(desk.client.pid)
    return found


def at_scale(scratch, scale, people):
    """Yields each name, the size of its input, its seconds and its memory."""

    def run(name, size, *arguments):
        return name, size, *measure(BIN / "faceserver", *arguments)

    long, folder = scratch / f"long{scale}", scratch / f"study{scale}"
    yield run("init", f"{100 * scale} trials", "init", long, "--generator", "demo", "--trials", 100 * scale)
    for name, result in session_timings(long, 90 * scale).items():
        yield name, f"{90 * scale} trials", *result
    measure(BIN / "faceserver", "init", folder, "--generator", "demo")
    yield run("space build", f"{20_000 * scale:,} faces", "space", "build", folder, "--sample", 20_000 * scale)
    sweep = "--sweep", 2, "--steps", 50 * scale
    yield run("render", f"{50 * scale} faces", "render", folder, *sweep, "--out", folder / "faces")
    yield run("simulate", f"{5 * scale} people", "simulate", folder, "--participants", 5 * scale)

    yield run("power", f"{6 * scale} a side", "power", folder, "--groups", f"{6 * scale},{6 * scale}")

    fill(Study(folder), people[:-1])
    commands = {
        "status": ["status", folder],
        "export": ["export", folder, "--out", folder / "out"],
        "report": ["report", folder],
        "analyze": ["analyze", folder / "out" / "trials.csv", "--out", folder / "analysis"],
        "export --open": ["export", folder, "--open", "--out", folder / "open"],
        "render --best": ["render", folder, "--best", "--out", folder / "best"],
        "population": ["population", folder, "--out", folder / "prior.population"],
        "backup": ["backup", folder, "--out", scratch / f"backup{scale}"],
    }
    size = f"{len(people) - 1} people"
    for name, arguments in commands.items():
        yield run(name, size, *arguments)
    fill(Study(folder), people[-1:])
    yield run("report, after one more", size, "report", folder)
    yield run("withdraw", size, "withdraw", "p0", folder, "--yes")


def main(participants: int = 9):
    rows = {}
    starts = {"python -c pass": [sys.executable, "-c", "pass"]}
    starts |= {f"{program} --help": [BIN / program, "--help"] for program in ("faceserver", "faceclient")}
    for name, command in starts.items():
        seconds, peak = min(measure(*command) for _ in range(7))
        rows[name] = ["", seconds, peak >> 20, "", "", ""]
    people = parallel_map(simulated, range(10 * participants + 1), "Making the inputs")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["FACELAB_HOME"] = scratch
        for scale in (1, 10):
            for name, size, seconds, peak in at_scale(Path(scratch), scale, people[: scale * participants + 1]):
                print(f"{name}, {size}: {seconds:.3g} s, {peak >> 20} MB", flush=True)
                rows.setdefault(name, []).extend([size, seconds, peak >> 20])
    print(machine())
    table(["", "Small", "s", "MB", "Large", "s", "MB"], ([name, *cells] for name, cells in rows.items()))


if __name__ == "__main__":
    typer.run(main)
