"""A whole study in one command, on this machine's loopback address."""

import os
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image
from rich.progress import Progress

from faceclient import connect
from facecommon.errors import FacelabError
from facecommon.files import write_whole
from faceserver.analysis.individual import Result
from faceserver.files.copies import Source
from faceserver.files.outputs import Output
from faceserver.report.writing import ReportOptions, report_studies
from faceserver.serving.booths import Booths
from faceserver.serving.server import open_server
from faceserver.simulation.observers import TABLE_1, observer
from faceserver.simulation.sessions import run_session
from faceserver.space.painter import Painter, encode
from faceserver.space.pictures import cell_size, sheet
from faceserver.study.building import create_study
from faceserver.study.folder import Study

PLAY_TRIALS = 40
PEOPLE = {f"sim{number + 1}": number for number in range(len(TABLE_1))}


def run_demo(folder: Path, *, booth_python: Path | None) -> tuple[Study, list[Result]]:
    """Makes a new study, runs it, and writes its report with best-faces.png beside it.

    With the Python of an installed booth, the user takes part. Otherwise simulated people do.
    """
    study, _ = create_study(folder, "demo", "adaptive", PLAY_TRIALS if booth_python else 100, "cpu")
    with tempfile.TemporaryDirectory() as keys:  # so that the demo leaves the machine's own keys alone
        booths = Booths(Path(keys) / "server")
        with open_server(study, booths, "127.0.0.1", 0, "cpu") as server, server.in_background():
            address = f"127.0.0.1:{server.endpoint.port}"
            if booth_python:
                _play(booth_python, address, Path(keys))
            else:
                _simulate(address, booths.local_key_path, study)
    return study, report_demo(study, server.painter)


def report_demo(study: Study, painter: Painter) -> list[Result]:
    (results,) = report_studies([study], ReportOptions(), pilot=False, device="cpu").findings.results.values()
    with study.snapshot() as store:
        source = Source(store.study_id, [person.uid for person in store.people()], study.folder)
    output = Output(folder=study.report_folder, kind="demo faces", names=["best-faces.png"], sources=[source])
    with output.writing() as folder:
        write_whole(folder / "best-faces.png", encode(_best_faces(painter, results), "png"))
    return results


def _play(booth_python: Path, address: str, home: Path) -> None:
    command = [str(booth_python), "-m", "faceclient", "--server", address, "--participant", "you", "--windowed"]
    if subprocess.run(command, env=os.environ | {"FACELAB_HOME": str(home)}, check=False).returncode:
        raise FacelabError("The booth could not run. Without --play, the demo needs no display.")


def _simulate(address: str, key: Path, study: Study) -> None:
    interrupted = threading.Event()
    with Progress() as progress, ThreadPoolExecutor(len(PEOPLE)) as pool:
        bar = progress.add_task("Nine simulated participants", total=len(PEOPLE) * study.settings.session_length)

        def take_part(name: str) -> None:
            with connect(address, key=key, patience=60) as booth:
                for _ in run_session(booth, name, observer("ideal", PEOPLE[name])):
                    progress.advance(bar)
                    if interrupted.is_set():
                        return

        try:
            list(pool.map(take_part, PEOPLE))
        finally:
            interrupted.set()


def _best_faces(painter: Painter, results: list[Result]) -> Image.Image:
    names = [result.run.participant for result in results]
    rows = {"Found": [result.best for result in results]}
    if set(names) <= PEOPLE.keys():
        rows["True"] = [TABLE_1[PEOPLE[name]] for name in names]
    return sheet(
        [[painter.face(point, cell_size(painter)) for point in row] for row in rows.values()], names, list(rows)
    )
