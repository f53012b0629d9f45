"""Visits, questions, sites and flagged people in the report and in status."""

import json
import math
import shutil

import pytest

from faceclient import FacelabError
from faceserver import parallel
from faceserver.analysis.extremes import extremes
from faceserver.analysis.sites import dataset_of, read_sites
from faceserver.preference import learner
from faceserver.report import layout
from faceserver.study.building import build_space
from faceserver.study.folder import Study
from helpers import configure, rows
from lab import command, enrol

EVERY_FIGURE = layout._people
STUDY = """
trials = 16
visits = 2
[[questions]]
name = "Left handed"
text = "Are you left-handed?"
options = ["yes", "no"]
"""


@pytest.fixture(autouse=True)
def without_each_persons_figures(monkeypatch):
    """They take most of the time, and have their own tests."""

    def tables(files, findings, task, *_):
        made = layout.PersonTables(files, findings, task)
        return [made.quality(), made.best()]

    monkeypatch.setattr(layout, "_people", tables)


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    folder = configure(tmp_path_factory.mktemp("space"), "")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FACELAB_HOME", str(tmp_path_factory.mktemp("home")))
        build_space(Study(folder), 2, "cpu", 500)
    return folder / "space.safetensors"


@pytest.fixture
def site(space, tmp_path):
    def make(name, people, toml=STUDY):
        folder = tmp_path / name
        folder.mkdir()
        shutil.copy(space, folder)
        configure(folder, toml)
        (folder / "participants.csv").write_text("ID,group\nP1,a\nP2,b\nP3,a\nP4,b\n")
        for participant in people:
            enrol(folder, participant)
        return folder

    return make


def test_visits_count_a_person_once_and_answers_make_groups(site):
    folder = site("study", ["P1", "P2", "P3", "P4", "P1", "P2"])
    enrol(folder, "P3", 5)
    with Study(folder).store() as store, store.transaction():
        for person, answer in zip(store.people(), ["yes", "yes", "no", "no"], strict=True):
            store.put_question_answer(person, "left handed", answer)
    command("report", folder, "--no-faces")

    tables = folder / "report" / "tables"
    table1 = rows(tables / "table1.csv")
    assert [row["no"] + row["visit"] for row in table1] == ["11", "12", "21", "22", "31", "32", "41"]
    assert [(row["n"], 0 < float(row["shared"]) <= 1) for row in rows(tables / "taste.csv")] == [("4", True)]
    assert [row["n"] for row in rows(tables / "retest.csv")] == ["2"]
    contrasts = [(row["column"], row["n_first"], row["can_be_significant"]) for row in rows(tables / "contrasts.csv")]
    assert contrasts == [("group", "2", "FALSE"), ("left_handed", "2", "FALSE")]
    assert "no result could be significant" in (folder / "report" / "index.html").read_text("utf-8")
    assert "4 on visit 1 and 3 on visit 2" in (folder / "report" / "methods.txt").read_text("utf-8")

    found = extremes(dataset_of(read_sites([Study(folder)], pilot=False), pilot=False))
    reported = [row["PC2"] for row in table1] + [row["best_PC2"] for row in rows(tables / "groups.csv")]
    assert [one.best[1] for one in found] == pytest.approx([float(value) for value in reported], abs=1e-4)

    lines = [" ".join(line.split()) for line in command("status", folder).splitlines()]
    assert "a 2 2 finished 1 finished, 1 begun" in lines and "b 2 2 finished 1 finished" in lines


def test_sites_keep_equal_ids_apart(site):
    first, second = site("north", ["P1", "P2"]), site("south", ["P1"], "trials = 8")
    with pytest.raises(FacelabError, match="'north: P1' and 'south: P1'"):
        command("report", first, second, "--no-faces", "--exclude", "p1")
    command("report", first, second, "--no-faces", "--exclude", "p2")
    table = rows(first / "report-joined" / "tables" / "table1.csv")
    assert [(row["no"], row["participant"]) for row in table] == [("1", "north: P1"), ("3", "south: P1")]
    methods = (first / "report-joined" / "methods.txt").read_text("utf-8")
    assert "16 main trials" in methods and "8 main trials" in methods
    assert "report-joined" in command("withdraw", "P1", second, "--yes")


def test_a_site_that_does_not_fit_is_named(site, make_study, tmp_path):
    first, other_space = site("north", ["P1"]), make_study(STUDY, "east")
    enrol(other_space, "P1")
    misfits = {
        site("south", ["P1"], 'trials = 8\n[[tasks]]\nname = "attractive"\nresponse = "best"'): "south has the tasks",
        other_space: "east has another face space",
        shutil.copytree(first, tmp_path / "copy"): "copy holds the same people",
    }
    for other, message in misfits.items():
        with pytest.raises(FacelabError, match=message):
            command("report", first, other, "--no-faces")


def test_a_second_report_fits_only_who_is_new_and_keeps_nobody_who_left(site, monkeypatch, tmp_path):
    monkeypatch.setattr(layout, "_people", EVERY_FIGURE)
    monkeypatch.setattr(parallel, "_can_fork", lambda: False)
    monkeypatch.setattr(parallel, "WORTH_SPAWNING_S", math.inf)  # so that every fit is made in this process
    fits, fit = [], learner.Fit
    monkeypatch.setattr(learner, "Fit", lambda *arguments: fits.append(1) or fit(*arguments))

    def fits_of_report(*options):
        fits.clear()
        command("report", folder, "--no-faces", *options)
        return len(fits)

    def contents(report):
        return {path.name: path.read_bytes() for path in [*report.glob("tables/*"), *report.glob("figures/*.png")]}

    folder = site("study", ["P1", "P2", "P1"])
    report, per_visit = folder / "report", fits_of_report() / 3
    enrol(folder, "P3")
    assert fits_of_report() == per_visit > 0
    assert fits_of_report("--out", tmp_path / "afresh") == 4 * per_visit
    assert contents(report) == contents(tmp_path / "afresh")

    assert fits_of_report("--exclude", "P2") == 0 and len(json.loads((report / "fits.json").read_text())) == 3
    command("withdraw", "P1", folder, "--yes")
    assert not (report / "fits.json").exists()


def test_flagged_people_can_be_left_out_on_the_record(site, tmp_path):
    folder = site("study", ["P1", "P2"], "trials = 40")
    with Study(folder).store() as store, store.transaction():
        store._db.execute("UPDATE trials SET rt_s = 0.1 WHERE session = 1 AND rt_s IS NOT NULL")
    command("report", folder, "--no-faces", "--exclude-flagged", "--out", tmp_path / "out")
    assert [(row["no"], row["participant"]) for row in rows(tmp_path / "out/tables/table1.csv")] == [("2", "P2")]
    assert "(--exclude-flagged): P1." in (tmp_path / "out/index.html").read_text("utf-8")
    methods = (tmp_path / "out/methods.txt").read_text("utf-8")
    assert "Data from 1 participant were" in methods and "1 more was excluded for being flagged." in methods
