import os
import shutil
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from faceclient import connect
from faceserver.serving.booths import Booths
from faceserver.simulation.observers import TABLE_1
from helpers import configure, faceclient, faceserver, rows, take_part

ROOT = Path(__file__).parents[2]


def built_wheel(project, folder):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=project, check=True)
    return zipfile.ZipFile(next(folder.glob("*.whl")))


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    with built_wheel(ROOT, tmp_path_factory.mktemp("wheel")) as built:
        yield built


def files_of(*packages):
    return {
        path.relative_to((ROOT / package).parent).as_posix()
        for package in packages
        for path in (ROOT / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_the_wheel_has_every_file_of_the_packages(wheel):
    """The build leaves out whatever .gitignore matches, and a checkout would not miss it."""
    names = files_of("server/faceserver", "client/faceclient", "common/facecommon")
    assert "faceserver/web/page/main.js" in names
    assert names - set(wheel.namelist()) == set()


def test_the_booths_wheel_has_its_two_packages_and_nothing_else(tmp_path):
    with built_wheel(ROOT / "client", tmp_path) as built:
        names = {name for name in built.namelist() if ".dist-info/" not in name}
    assert names == files_of("client/faceclient", "common/facecommon")


def test_the_demo_runs_from_the_built_wheel_and_finds_the_ideal_faces(wheel, tmp_path):
    wheel.extractall(tmp_path / "site")
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    where = subprocess.check_output([sys.executable, "-c", "import faceserver; print(faceserver.__file__)"], **options)
    assert str(tmp_path) in where.decode()
    assert "best-faces.png" in faceserver("demo", **options)
    table = rows(tmp_path / "facelab-demo" / "report" / "tables" / "table1.csv")
    assert np.abs([[float(row[f"PC{i + 1}"]) for i in range(8)] for row in table] - TABLE_1).mean() < 0.45


def test_init_leaves_a_study_that_can_be_served_and_never_overwrites_one(tmp_path, serve):
    checkpoint = shutil.copy(ROOT / "tests" / "stylegan" / "checkpoints" / "ada.pkl", tmp_path)
    faceserver("init", "研究", "--generator", "ada.pkl", "--protocol", "paper-80", "--trials", 5, cwd=tmp_path)
    assert "already holds a study" in faceserver("init", tmp_path / "研究", "--generator", "demo", ok=False)
    running = serve(tmp_path / "研究")
    with connect(running.address) as booth:
        assert len(take_part(booth, "P01", pilot=True)) == 5
    running.stop()
    shutil.copy(ROOT / "tests" / "stylegan" / "checkpoints" / "tensorflow.pkl", checkpoint)
    assert "built for another generator" in faceserver("serve", tmp_path / "研究", "--host", "127.0.0.1", ok=False)


def test_japanese_names_work_in_a_strictly_ascii_locale(tmp_path, serve):
    options = {"cwd": tmp_path, "env": os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}}
    faceserver("init", "研究", "--generator", "demo", "--trials", 2, **options)
    with connect(serve(tmp_path / "研究").address) as booth:
        take_part(booth, "山田")
        assert booth.welcome.name == "研究"
    for command in (["rename", "山田", "田中"], ["status"], ["export", "--out", "出力"], ["backup", "--out", "控え"]):
        faceserver(*command, "研究", **options)
    assert rows(tmp_path / "出力" / "trials.csv")[0]["participant"] == "田中"
    assert "backup" in faceserver("withdraw", "田中", "研究", "--yes", **options)


def test_mistakes_get_one_message(make_study, tmp_path):
    folder, loopback = make_study(), ("--host", "127.0.0.1")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
        Booths()
        assert "No faceserver answers" in faceclient("--server", f"127.0.0.1:{port}", ok=False, timeout=15)
        unused.listen()
        assert "already in use" in faceserver(folder, *loopback, "--port", port, ok=False)
    assert "Did you mean trials?" in faceserver(configure(folder, "trails = 5"), *loopback, ok=False)
    assert "Did you mean report?" in faceserver("reprot", ok=False)
    assert "no study.toml" in faceserver(*loopback, cwd=tmp_path, ok=False)
    assert "no real sessions" in faceserver("export", folder, "--out", tmp_path, ok=False)
    assert "not a booth key" in faceclient("--enrol", folder / "study.toml", ok=False)
    (folder / "study.sqlite").write_bytes(b"damaged" * 99)
    assert "Cannot open" in faceserver("status", folder, ok=False)


def test_simulate_plots_each_protocol(make_study):
    folder = make_study("trials = 20")
    faceserver("simulate", folder, "--participants", 5, "--noise", 0.2)
    regret = {
        (row["protocol"], row["trials"]): float(row["regret"]) for row in rows(folder / "simulation" / "power.csv")
    }
    assert regret["adaptive", "20"] < min(regret["adaptive", "2"], regret["paper", "20"])
    assert (folder / "simulation" / "power.png").exists()


def test_simulate_compares_formats_per_trial_and_per_minute(make_study):
    folder = make_study('trials = 8\n[[tasks]]\nname = "cute"\nresponse = "best"\nfaces = 6')
    assert "best of 6 7.5 s" in faceserver("simulate", folder, "--participants", 5, "--formats", "--seconds", "best=7")
    table = rows(folder / "simulation" / "power.csv")
    last = {row["format"]: row for row in table if (row["protocol"], row["trials"]) == ("adaptive", "8")}
    assert set(last) == {"best of 6", "pair", "pair with times", "best-worst of 4", "rating on 7 levels"}
    assert float(last["best of 6"]["map_correlation"]) > float(last["pair"]["map_correlation"])
    assert float(last["best of 6"]["minutes"]) == 1


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [
        (["faceserver", "--help"], ["numpy", "pydantic"]),
        (["faceclient", "--help"], ["psychopy", "zmq"]),
        (["faceserver", "status"], ["torch", "scipy"]),
        (["faceserver", "export", "--out", "out"], ["torch", "scipy"]),
        (["faceserver", "report", "--no-faces"], ["torch"]),
    ],
)
def test_commands_import_only_what_they_need(make_study, serve, arguments, absent):
    folder = make_study()
    with connect(serve(folder).address) as booth:
        take_part(booth, "P01")
    command = [sys.executable, "-X", "importtime", "-m", *arguments]
    imported = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stderr.split()
    assert "typer" in imported and not set(absent) & set(imported)
