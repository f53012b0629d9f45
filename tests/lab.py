"""A study that is filled through the store and looked after through the commands, all in this process."""

import io
import zipfile
from contextlib import redirect_stdout
from dataclasses import replace

import numpy as np
import typer

from facecommon.messages import Answer, Conditions
from facecommon.names import folded
from faceserver.cli import app
from faceserver.serving.admission import Admission
from faceserver.serving.enrolment import start_session
from faceserver.storage.records import LinkTerms, Origin
from faceserver.study.folder import Study
from faceserver.trials.trial import TrialRecord
from helpers import design_for

COMMAND = typer.main.get_command(app)


def command(*arguments):
    """What it prints. A refusal is a FacelabError."""
    with redirect_stdout(io.StringIO()) as output:
        COMMAND.main([str(argument) for argument in arguments], standalone_mode=False)
    return output.getvalue()


def enrol(
    folder, participant, answers=None, *, pilot=False, booth="booth", replies=None, panel=None, measured=None, **facts
):
    """A new person, or their next visit, with `answers` answered trials or else all.

    With `panel` they come online. `measured` gives a trial's `Conditions` by position. `facts` go to `add_person`.
    """
    study = Study(folder)
    with study.store() as store, store.transaction():
        if not store.designs():
            hashes = {"space_sha256": study.space.sha256, "generator_sha256": study.space.generator_sha256}
            design = design_for(study.settings_path.read_text("utf-8"), study.space.dims)
            store.add_design(design.model_copy(update=hashes))
        known = store.people(key=folded(participant), pilot=pilot)
        if known:
            person = known[0]
        else:
            about = {} if pilot else Admission(study).admit(participant, first=False, listed=True).about
            if panel:
                about = about | {"panel": panel}
            person = store.add_person(participant, pilot=pilot, design=1, about=about, **facts)
            for question, reply in (replies or {}).items():
                store.put_question_answer(store.people(id=person.id)[0], question, reply)
        visit = len(store.sessions(person=person.id)) + 1
        origin = None
        if panel:
            link = store.add_link(f"{person.uid}{visit}", panel, "id", LinkTerms(places=1, expires_at="2100"))
            origin = Origin(link=link.id, browser=person.uid)
        session = start_session(store, store.designs()[1].settings, person, visit, origin)
        store.add_hold(session, f"{person.uid}{visit}"[::-1][:32], booth, "key")
        _answer(store, session, session.total if answers is None else answers, measured)
    return person


def answer(folder, participant, count):
    with Study(folder).store() as store, store.transaction():
        (person,) = store.people(key=folded(participant), pilot=False)
        _answer(store, store.sessions(person=person.id)[-1], count)


def _answer(store, session, count, measured=None):
    """Random faces, and a liking for the first component. The third trial of each task is a timeout."""
    design, hold = store.designs()[1], store.holds(session=session.id)[0]
    for position in range(session.answered + 1, min(session.answered + count, session.total) + 1):
        slot, rng = store.slot(session.id, position), np.random.default_rng([session.seed, session.id, position])
        form = design.settings.task(slot.task).format
        points = rng.uniform(-2, 2, (form.faces, design.dims))
        response = max(form.responses, key=lambda response: points[:, 0] @ form.scores(response))
        where = {"position": position, "task": slot.task, "trial": slot.trial, "kind": slot.kind}
        trial = TrialRecord(**where, format=form, points=points, thumbnails=(bytes(192),) * form.faces, hold=hold.id)
        store.put_trial(session.id, trial)
        given = {"response": list(response), "rt_s": rng.uniform(0.5, 2)}
        if slot.trial == 3:
            given = {"response": None, "rt_s": None}
        conditions = measured(position) if measured else Conditions()
        store.put_answer(session.id, Answer.model_construct(position=position, conditions=conditions, **given))


def contents(folder):
    """Every file's bytes, with workbooks unpacked."""
    found = {}
    for path in sorted(folder.rglob("*")):
        if path.is_file() and zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                found[path] = b"".join(archive.read(name) for name in archive.namelist())
        elif path.is_file():
            found[path] = path.read_bytes()
    return found


def holding(folder, text):
    return [path for path, content in contents(folder).items() if text.lower().encode() in content.lower()]


def listed(output):
    """The paths in the lists that `withdraw` prints."""
    return {line[line.index("/") :] for line in output.splitlines() if line.startswith("  ")}


def mode(path):
    return path.stat().st_mode & 0o777


def with_two_components(folder):
    """Reports are much quicker in a small space."""
    study = Study(folder)
    space = study.space
    replace(space, components=space.components[:2], sd=space.sd[:2], explained=space.explained[:2]).write(
        study.space_path
    )
    return folder
