import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from PIL import Image

from faceclient import connect
from facecommon.errors import FacelabError
from faceserver.study.folder import Study
from helpers import rows, stored, take_part
from lab import command, contents, enrol, holding, mode
from studies import with_every_page

MIXED = """trials = 4
[[tasks]]
name = "attractive"
[[tasks]]
name = "cute"
response = "best-worst"
question = "Best?"
worst_question = "Worst?"
faces = 3
[[tasks]]
name = "trustworthy"
response = "rating"
question = "How much?"
labels = ["little", "much"]
levels = 5
"""
ASKING = with_every_page("""trials = 2
visits = 2
[[questions]]
name = "visit"
type = "text"
text = { en = "How was your visit?", ja = "ご感想は？" }
""")


def test_each_format_has_its_own_columns_and_the_codebook_explains_them_all(make_study, tmp_path):
    folder, out = make_study(MIXED), tmp_path / "out"
    enrol(folder, "P1")
    command("export", folder, "--out", out)
    exported = rows(out / "trials.csv")
    assert {row["response"] for row in exported} == {"pair", "best-worst", "rating"}
    for row, trial in zip(exported, stored(folder, "P1"), strict=True):
        places = {"pair": ["left", "right"], "best-worst": ["a", "b", "c"], "rating": ["x"]}[row["response"]]
        assert [[float(row[f"{place}_{n}"]) for n in range(1, 9)] for place in places] == trial.points.tolist()
        assert [place for place in ("left", "right", "a", "b", "c", "x") if row[f"{place}_1"]] == places
        given = {column: row[column] for column in ("choice", "best", "worst", "rating") if row[column]}
        best, worst = places[trial.points[:, 0].argmax()], places[trial.points[:, 0].argmin()]
        if row["trial"] == "3":
            assert not given and not row["rt_s"]
        elif row["response"] == "rating":
            assert given == {"rating": str(trial.response[0])} and row["levels"] == "5"
        else:
            assert given in ({"choice": best}, {"best": best, "worst": worst})
    for table in ("trials", "sessions"):
        explained = [row["column"] for row in rows(out / "codebook.csv") if row["table"] == table and row["meaning"]]
        assert explained == list(rows(out / f"{table}.csv")[0])


def test_numbers_are_numbers_and_text_is_text(make_study, tmp_path):
    folder, out = make_study(), tmp_path / "out"
    (folder / "participants.csv").write_text("ID,laterality,code,note,session,listed_session\n007,-80,0012,=1+1,am,x\n")
    enrol(folder, "007")
    command("export", folder, "--out", out)
    (row,) = rows(out / "sessions.csv")
    assert (row["laterality"], row["note"], row["session"]) == ("-80", "'=1+1", "1")
    assert (row["listed_listed_session"], row["listed_session"]) == ("am", "x")
    header, cells = openpyxl.load_workbook(out / "study.xlsx")["sessions"].rows
    book = {name.value: (cell.value, cell.data_type) for name, cell in zip(header, cells, strict=True)}
    assert [book[name] for name in ("participant", "laterality", "code", "note")] == [
        ("007", "s"), (-80, "n"), ("0012", "s"), ("=1+1", "s"),
    ]  # fmt: skip
    assert {mode(path) for path in contents(out)} == {0o600}


def test_a_users_workbook_is_never_overwritten(make_study, tmp_path):
    folder, out = make_study(), tmp_path / "out"
    enrol(folder, "P1")
    out.mkdir()
    (out / "study.xlsx").write_text("mine")
    with pytest.raises(FacelabError, match=r"study\.xlsx"):
        command("export", folder, "--out", out)
    assert contents(out) == {out / "study.xlsx": b"mine"}


def test_pilots_are_apart_and_marked(make_study, tmp_path):
    folder = make_study()
    enrol(folder, "P1")
    enrol(folder, "try", pilot=True)
    command("export", folder, "--out", tmp_path / "real")
    with pytest.raises(FacelabError, match="kept apart"):
        command("export", folder, "--out", tmp_path / "real", "--pilot")
    assert "of 1 pilot session to" in command("export", folder, "--out", tmp_path / "pilot", "--pilot")
    assert (tmp_path / "pilot" / "PILOT-export.txt").exists()
    assert {row["pilot"] for row in rows(tmp_path / "pilot" / "trials.csv")} == {"TRUE"}


def test_exporting_again_leaves_no_stimuli_of_someone_withdrawn(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "storage" / "released" / "0.1.0", tmp_path / "study")
    out = tmp_path / "out"
    command("export", folder, "--out", out, "--stimuli")
    assert len(list((out / "stimuli").iterdir())) == 2
    command("withdraw", "007", folder, "--yes")
    command("export", folder, "--out", out, "--stimuli")
    assert [path.name for path in (out / "stimuli").iterdir()] == [
        f"session-{rows(out / 'sessions.csv')[0]['session']}"
    ]
    command("export", folder, "--out", out)
    assert not (out / "stimuli").exists()


def test_an_export_of_0_1_0_is_taken_over_only_where_the_database_vouches_for_it(make_study, tmp_path):
    folder, out = make_study(), tmp_path / "out"
    enrol(folder, "P1")
    command("export", folder, "--out", out)
    (out / ".facelab-export.json").unlink()
    with pytest.raises(FacelabError, match="no record of writing"):
        command("export", folder, "--out", out)
    with Study(folder).store() as store, store.transaction():
        store.add_event(None, "export", str(out))
    for path in out.iterdir():
        path.chmod(0o644)
        os.utime(path)
    command("export", folder, "--out", out)
    assert mode(out / "trials.csv") == 0o600


def test_visits_consent_language_and_answers_are_exported(make_study, tmp_path):
    folder, out = make_study(ASKING), tmp_path / "out"
    (folder / "participants.csv").write_text("ID,age,language\nP1,30,ja\n")
    for _ in range(2):
        enrol(folder, "P1", language="ja", consent_version="v3", replies={"hand": "left", "age": "21", "visit": "=no"})
    command("export", folder, "--out", out)
    assert {(row["visit"], row["language"], row["study"]) for row in rows(out / "trials.csv")} == {
        ("1", "ja", "study"), ("2", "ja", "study"),
    }  # fmt: skip
    first, second = rows(out / "sessions.csv")
    expected = {"consent_version": "v3", "hand": "left", "listed_age": "30", "answer_age": "21", "answer_visit": "'=no"}
    assert expected.items() <= first.items() and expected.items() <= second.items() and first["consented_at"]

    command("export", folder, "--out", tmp_path / "open", "--open", "--columns", "hand")
    assert not holding(tmp_path / "open", first["consented_at"]) and not holding(tmp_path / "open", "=no")
    assert len({row["participant"] for row in rows(tmp_path / "open/data/description-sessions_data.csv")}) == 1
    with pytest.raises(FacelabError, match="free text"):
        command("export", folder, "--out", tmp_path / "open", "--open", "--columns", "answer_visit")


def test_the_flags_are_the_reports(make_study, tmp_path):
    folder = make_study()
    enrol(folder, "Quitter", 4)
    command("export", folder, "--out", tmp_path / "quick")
    command("export", folder, "--out", tmp_path / "all", "--all-flags")
    quick, tested = rows(tmp_path / "quick" / "trials.csv")[0], rows(tmp_path / "all" / "trials.csv")[0]
    assert "unfinished" in quick["flags"] and "evidence" not in quick["flags"] and quick["evidence_tested"] == "FALSE"
    assert "no evidence of preference" in tested["flags"] and tested["evidence_tested"] == "TRUE"


def test_redrawn_stimuli_are_what_was_served_in_any_format(make_study, serve, tmp_path):
    folder, out = make_study(MIXED.replace("trials = 4", "trials = 1")), tmp_path / "out"
    with connect(serve(folder).address) as booth:
        shown = take_part(booth, "P1")
    command("export", folder, "--out", out, "--stimuli")
    assert len(contents(out / "stimuli")) == 6
    for trial, record in zip(shown, stored(folder, "P1"), strict=True):
        for place, face in zip(record.format.places, trial.faces, strict=True):
            with Image.open(out / "stimuli" / "session-1" / f"{trial.position:04}-{place}.png") as image:
                assert np.abs(np.asarray(image, int) - np.asarray(face)).max() <= 1

    with closing(sqlite3.connect(folder / "study.sqlite")) as db, db:
        db.execute("UPDATE faces SET thumbnail = zeroblob(192) WHERE position = 2")
    before = contents(out)
    with pytest.raises(FacelabError, match=r"position 2 comes out \d+ grey levels"):
        command("export", folder, "--out", out, "--stimuli")
    assert contents(out) == before
