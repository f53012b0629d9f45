"""The report beside that of OTHER, a checkout of 0.1.0 with its own .venv, on studies that OTHER stored."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import typer

from commands import BIN, measure
from common import machine, table

STORE = """
import sys
from pathlib import Path
from commands import Study, fill, parallel_map, simulated
fill(Study(Path(sys.argv[1])), parallel_map(simulated, range(int(sys.argv[2])), "Making the study"))
"""


def stored_by(other, folder, people):
    programs = other / ".venv" / "bin"
    subprocess.run([programs / "faceserver", "init", folder, "--generator", "demo"], check=True, capture_output=True)
    rows = [f"p{number},{'ab'[number % 2]}" for number in range(people)]
    (folder / "participants.csv").write_text("\n".join(["participant,group", *rows]))
    subprocess.run([programs / "python", "-c", STORE, folder, str(people)], check=True, cwd=other / "benchmarks")


def main(other: Path, people: str = "9,90", studies: Path | None = None):
    """`--studies` is a folder of your own that keeps the studies for the next run."""
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["FACELAB_HOME"] = scratch
        for count in people.split(","):
            study = (studies or Path(scratch)).resolve() / count
            if not study.exists():
                stored_by(other.resolve(), study, int(count))
            theirs, ours = (shutil.copytree(study, Path(scratch, f"{side}{count}")) for side in ("theirs", "ours"))
            before, before_peak = measure(other / ".venv" / "bin" / "faceserver", "report", theirs)
            now, peak = measure(BIN / "faceserver", "report", ours)
            again, _ = measure(BIN / "faceserver", "report", ours)
            rows.append([count, before, before_peak >> 20, now, peak >> 20, before / now, again])
    print(machine())
    table(["People", "OTHER (s)", "MB", "This checkout (s)", "MB", "Ratio", "Again (s)"], rows)


if __name__ == "__main__":
    typer.run(main)
