"""Files that a release wrote must open in every later one. Add a folder for each new format; never change one."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import zmq
from zmq.utils import z85

from faceclient import FacelabError, connect
from faceserver.study.folder import Study
from faceserver.trials.planning import plan
from faceserver.trials.procedure import Procedure, teach
from helpers import faceserver, rows, stored, take_part
from replanning import plans_the_same

RELEASED = Path(__file__).parent / "released"
EXPECTED = RELEASED / "0.1.0-groups" / "expected"


@pytest.fixture
def plain(tmp_path):
    return shutil.copytree(RELEASED / "0.1.0", tmp_path / "study")


@pytest.fixture
def groups(tmp_path):
    """Two tasks, a list, a pilot, a timeout, a renaming, a withdrawal, and A2 waiting at trial 22."""
    return shutil.copytree(RELEASED / "0.1.0-groups", tmp_path / "study")


def assert_same_values(then, now):
    for old, new in zip(rows(then), rows(now), strict=True):
        assert old.items() <= new.items()


def test_a_stored_study_exports_what_it_did_and_can_be_finished(plain, serve, tmp_path):
    faceserver("export", plain, "--out", tmp_path / "out", "--stimuli")
    assert_same_values(plain / "trials.csv", tmp_path / "out" / "trials.csv")
    with connect(serve(plain).address) as booth:
        assert [trial.position for trial in take_part(booth, "山田")] == list(range(6, 16))


def test_the_learner_gives_what_it_gave(plain):
    with Study(plain).snapshot() as store:
        learner = Procedure.of(store.designs()[1], "attractive").learner()
    np.testing.assert_allclose(teach(learner, stored(plain, "007")).mean(np.eye(3)), [1.805, 1.224, 0.405], atol=0.01)


def test_reading_gives_the_same_table_1_and_changes_nothing(groups):
    before = (groups / "study.sqlite").read_bytes()
    assert "21/34" in faceserver("status", groups)
    faceserver("report", groups, "--no-faces")
    assert (groups / "study.sqlite").read_bytes() == before

    def best_points(path):
        return {row["participant"]: [float(row[f"PC{i}"]) for i in (1, 2, 3)] for row in rows(path)}

    for name in ("task1-table1.csv", "task2-table1.csv"):
        then, now = best_points(EXPECTED / name), best_points(groups / "report" / "tables" / name)
        assert then.keys() == now.keys()
        np.testing.assert_allclose([now[who] for who in then], list(then.values()), atol=0.01)


def test_once_upgraded_it_no_longer_needs_its_list_to_export_the_same(groups, tmp_path):
    with Study(groups).store():
        (groups / "participants.csv").unlink()
    faceserver("export", groups, "--out", tmp_path / "out")
    for name in ("trials.csv", "sessions.csv"):
        assert_same_values(EXPECTED / name, tmp_path / "out" / name)


def test_its_trials_are_chosen_as_they_were(groups):
    with Study(groups).snapshot() as store:
        (session,) = store.sessions(person=store.people(key="a1", pilot=False)[0].id)
        trials, design, alike = store.trials(session.id), store.designs()[1], []
        for trial in trials:
            slot = store.slot(session.id, trial.position)
            arguments = Procedure.of(design, slot.task), session.seed, slot, trials[: trial.position - 1]
            again = plan(*arguments)
            assert (again.chosen_by, again.roles, again.best_place) == (trial.chosen_by, trial.roles, trial.best_place)
            alike.append(plans_the_same(trial.points, *arguments))
    assert len(alike) == 34 and alike.count(False) <= 1


def test_it_resumes_at_its_committed_pair_and_takes_new_people(groups, serve):
    with connect(serve(groups).address) as booth:
        assert booth.welcome.presentation.texts["thanks"] == "Thanks!"
        resumed = take_part(booth, "A2", take_over=True)
        newcomer = take_part(booth, "late")
    assert resumed[0].left_point == (1.5339818125474673, 0.8226962974792105, 1.4157473645689518)
    assert [trial.position for trial in resumed] == list(range(22, 35))
    planned = rows(EXPECTED / "schedule-of-A2.csv")
    for trial, row in zip(stored(groups, "A2"), planned, strict=True):
        assert (trial.task, trial.kind) == (row["task"], row["kind"])
        assert trial.kind == "repeat" or trial.best_place == {"left": 0, "right": 1, "": None}[row["best_side"]]
    assert len(newcomer) == 34 and "恋人や友人" in newcomer[0].message
    with Study(groups).snapshot() as store:
        assert [session.id for session in store.sessions()] == [1, 3, 4, 5, 6]
        assert store.people(key="late")[0].about == {"group": "a", "age": "27"}


def test_it_stays_frozen(groups, serve):
    path = groups / "study.toml"
    path.write_text(path.read_text("utf-8").replace("trials = 12\n", ""), "utf-8")
    with pytest.raises(FacelabError, match="trials was 12 and is now 100"):
        serve(groups)


def test_keys_of_format_1_work(plain, serve, home, tmp_path):
    def key_pair():
        return dict(
            zip(("public_key", "secret_key"), (z85.decode(key).hex() for key in zmq.curve_keypair()), strict=True)
        )

    server, booth = key_pair(), key_pair()
    (home / "server" / "booths").mkdir(parents=True)
    (home / "server" / "server.key").write_text(json.dumps({"format": 1} | server))
    (home / "server" / "booths" / f"{booth['public_key']}.json").write_text('{"name": "booth1"}')
    (tmp_path / "k").write_text(json.dumps({"format": 1, "name": "booth1", "server_key": server["public_key"]} | booth))
    with connect(serve(plain).address, key=tmp_path / "k") as connected:
        assert connected.welcome.booth == "booth1"


def test_a_study_of_format_2_exports_what_it_did_and_can_be_finished(serve, tmp_path):
    """Three formats, two languages, consent and questions, with P2 waiting at trial 21 of 48."""
    study = shutil.copytree(RELEASED / "0.2.0", tmp_path / "study")
    faceserver("export", study, "--out", tmp_path / "out")
    for name in ("trials.csv", "sessions.csv"):
        assert_same_values(study / "expected" / name, tmp_path / "out" / name)
    with Study(study).snapshot() as store:
        waiting = store.trial(2, 21)
    with connect(serve(study).address) as booth:
        trials = take_part(booth, "P2", on_page=lambda page: "none" if page.kind == "text" else None)
    assert [trial.position for trial in trials] == list(range(21, 49))
    np.testing.assert_allclose(trials[0].points, waiting.points)
