import csv
import re
import subprocess
import sys
import time
from contextlib import ExitStack

from faceserver.serving.booths import Booths
from faceserver.serving.server import open_server
from faceserver.settings.design import Design, Method
from faceserver.settings.studyfile import parse_settings
from faceserver.study.folder import Study

PLAIN = "\n[blocks]\npractice = 0\nrepeats = 0\nvalidation = 0\nbreak_every = 0\n"


def configure(folder, toml, plain=True):
    text = f'generator = "demo"\nprecision = "float32"\n{toml}\n' + PLAIN * plain
    (folder / "study.toml").write_text(text + "[display]\nsize_px = 128\n" * ("[display]" not in toml), "utf-8")
    return folder


def run(program, *arguments, ok=True, **options):
    """The output of a real command, which must never show a traceback."""
    done = subprocess.run(
        [sys.executable, "-m", program, *map(str, arguments)], capture_output=True, encoding="utf-8", **options
    )
    output = done.stdout + done.stderr
    assert "Traceback" not in output, output
    assert (done.returncode == 0) == ok, output
    return output


def faceserver(*arguments, **options):
    return run("faceserver", *arguments, **options)


def faceclient(*arguments, **options):
    return run("faceclient", *arguments, **options)


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def people(folder):
    with Study(folder).snapshot() as store:
        return store.people()


def stored(folder, participant):
    """The participant's answered trials."""
    with Study(folder).snapshot() as store:
        sessions = [session for session in store.sessions() if session.person.participant == participant]
        return [trial for session in sessions for trial in store.trials(session.id, 1, session.answered)]


def side(trial):
    """What was chosen in a stored pair."""
    return trial.response and trial.format.places[trial.response[0]]


def taste(trial):
    """A rule that depends on the pair alone, so that any two runs can be compared."""
    return "left" if sum(trial.left_point) > sum(trial.right_point) else "right"


def answer_by_taste(trial, rt=0.8):
    """The same rule, in any format."""
    sums = [sum(point) for point in trial.points]
    if trial.response == "rating":
        levels = len(trial.layout.keys)
        trial.answer(min(max(round((levels + 1 + sums[0]) / 2), 1), levels), rt)
    elif trial.response == "best-worst":
        trial.answer(sums.index(max(sums)), rt, worst=sums.index(min(sums)))
    else:
        trial.answer(sums.index(max(sums)), rt)


def take_part(booth, participant, limit=None, **options):
    trials = []
    for trial in booth.session(participant, **options):
        trials.append(trial)
        answer_by_taste(trial)
        if len(trials) == limit:
            break
    return trials


def points(trials):
    return [trial.points for trial in trials]


def design_for(toml, dims=3):
    """A design that needs no generator or face space."""
    settings = parse_settings(toml, "study.toml")
    return Design(
        settings=settings,
        written=settings.written,
        method=Method.for_new_study(settings),
        generator_sha256="",
        space_sha256="",
        dims=dims,
        size_px=32,
        precision="float32",
        device="cpu",
        facelab_version="",
    )


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value


class Running:
    def __init__(self, folder, port):
        self._stack = ExitStack()
        self.server = self._stack.enter_context(open_server(Study.open(folder), Booths(), "127.0.0.1", port, "cpu"))
        self._stack.enter_context(self.server.in_background())
        self.port = self.server.endpoint.port
        self.address = f"127.0.0.1:{self.port}"

    def stop(self):
        self._stack.close()

    close = stop


class ServerProcess:
    """Keeps its port across restarts."""

    def __init__(self, folder, program=("-m", "faceserver")):
        self.folder, self.program, self.port, self.process = folder, program, 0, None

    def start(self):
        command = [sys.executable, *self.program, self.folder, "--host", "127.0.0.1", "--port", str(self.port)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, encoding="utf-8")
        for line in self.process.stdout:
            if found := re.search(r"faceclient --server (127.0.0.1:(\d+))", line):
                self.address, self.port = found[1], int(found[2])
                return self
        raise RuntimeError(f"the server ended with status {self.process.wait()}")

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    close = kill
