"""The real booth in a real window, driven by real key presses."""

import sys
import time

import numpy as np
import pytest

from desk import find, written
from faceclient import Refused, connect
from facecommon.errors import FacelabError
from facecommon.geometry import Grid
from helpers import eventually, faceserver, rows, side, stored, take_part
from lab import command

JAPANESE = """
language = "ja"
trials = 4
[[tasks]]
name = "attractive"
[[tasks]]
name = "信頼"
question = "どちらの顔がより信頼できそうですか？"
[blocks]
practice = 1
repeats = 1
validation = 0
break_every = 3
[timing]
fixation_s = 0.2
deadline_s = 8
[keys]
left = "f"
right = "j"
"""
INSTRUCTIONS = "You will see two faces at a time."


def test_served_pixels_are_on_the_screen_and_presses_in_the_export(make_study, serve, desk, tmp_path):
    toml = 'protocol = "paper"\ntrials = 3\n[display]\nsize_px = 301\ngap_px = 80'
    folder, sides = make_study(toml), ["left", "right", "right"]
    desk.start("--server", serve(folder).address)
    desk.reads("Participant ID", "id")
    desk.xdotool("key", "P", "0", "x", "BackSpace", "1", "Return")
    desk.reads(INSTRUCTIONS, "instructions")
    desk.press("space")
    grid = Grid(faces=2, size_px=301, gap_px=80)
    with connect(serve(make_study(toml, "twin")).address) as twin:
        for trial, choice in zip(twin.session("P01"), sides, strict=True):
            desk.faces("pair", grid)
            pixels = desk.screen()
            assert [find(np.array(face), pixels) for face in (trial.left, trial.right)] == [(249, 299), (249, 680)]
            desk.answer(choice, grid=grid)
            trial.answer(choice, 1)
    desk.reads("That is the end.", "thanks")
    desk.press("return")
    desk.reads("Participant ID")
    desk.press("escape")
    desk.reads("Quit the experiment?", "quit")
    desk.press("y")
    assert desk.finish()[0] == 0

    faceserver("export", folder, "--out", tmp_path / "out")
    exported = rows(tmp_path / "out" / "trials.csv")
    assert [row["choice"] for row in exported] == sides
    assert {(row["participant"], row["keyboard"], row["refresh_hz"]) for row in exported} == {("P01", "ptb", "")}
    assert all(float(row["fixation_s"]) > 0.48 and float(row["rt_s"]) > 0 for row in exported)


def test_a_two_task_japanese_study_in_a_non_utf8_locale(make_study, serve, desk, tmp_path):
    folder = make_study(JAPANESE, "顔の研究", plain=False)
    (folder / "participants.csv").write_text("参加者ID,群\r\n山田０１,A\r\n", "utf-8-sig")
    desk.start("--server", serve(folder).address, "--participant", "山田01", LC_ALL="C")
    openings = {
        1: "制限時間は、毎回、顔が表示されてから 8 秒です。", 2: "練習は終わりです。", 5: "少し休憩してください。",
        7: "このパートは終わりです。ここから質問が変わります。", 8: "練習は終わりです。", 11: "少し休憩してください。",
    }  # fmt: skip
    pressed, faces = [], []
    for position in range(1, 13):
        if position in openings:
            desk.reads(openings[position], f"ja-opening-{position}")
            desk.press("space")
        if position == 10:
            faces.append(desk.faces())
            desk.until_gone(faces[-1])
            pressed.append("")
        else:
            pressed.append("right" if position % 3 == 0 else "left")
            faces.append(desk.answer({"left": "f", "right": "j"}[pressed[-1]], "ja-pair"))
    assert desk.finish()[0] == 0

    faceserver("export", folder, "--out", tmp_path / "出力", env=desk.env | {"LC_ALL": "C"})
    exported = rows(tmp_path / "出力" / "trials.csv")
    assert [row["choice"] for row in exported] == pressed
    assert {row["participant"] for row in exported} == {"山田０１"}
    assert [row["task"] for row in exported] == ["attractive"] * 6 + ["信頼"] * 6
    assert sorted(row["kind"] for row in exported[6:]) == ["main"] * 4 + ["practice", "repeat"]
    assert exported[9]["rt_s"] == ""
    for row, shown in zip(exported[:6], faces, strict=False):
        if row["kind"] == "repeat":
            assert np.array_equal(shown[::-1], faces[int(row["repeat_of"]) - 1])


def test_early_and_held_keys_do_not_answer_and_escape_asks(make_study, serve, desk):
    folder = make_study("trials = 3\n[timing]\nfixation_s = 2\nexposure_s = 3")
    desk.start("--server", serve(folder).address, "--participant", "P01")
    desk.reads(INSTRUCTIONS)
    desk.xdotool("key", "space", "Left", "keydown", "Right")
    faces = desk.faces()
    time.sleep(0.9)  # past the start of auto-repeat
    desk.xdotool("keyup", "Right")
    desk.until_gone(faces)
    desk.reads("Which face is more attractive?", "exposure-over")
    assert not stored(folder, "P01")
    desk.xdotool("key", "--delay", "0", "Left")

    first = desk.faces()
    desk.press("escape")
    desk.reads("Quit the experiment?")
    desk.press("n")
    assert np.array_equal(desk.answer("right"), first)
    eventually(lambda: len(stored(folder, "P01")) == 2)
    trials = stored(folder, "P01")
    assert [(side(trial), trial.shown_twice) for trial in trials] == [("left", False), ("right", True)]
    assert trials[0].rt_s > trials[0].exposure_s > 2.98 and trials[0].exposure_s != 3


def test_the_booth_waits_out_a_dead_server_and_can_quit_meanwhile(make_study, spawn, desk):
    server = spawn(make_study())
    desk.start("--server", server.address, "--participant", "P01")
    desk.reads(INSTRUCTIONS)
    desk.press("space")
    desk.faces()
    server.kill()
    desk.answer("right")
    desk.reads("One moment, please.", "waiting")
    server.start()
    desk.faces()
    assert [side(trial) for trial in stored(server.folder, "P01")] == ["right"]

    server.kill()
    desk.answer("left")
    desk.reads("One moment, please.")
    desk.press("escape")
    desk.reads("Quit the experiment?")
    desk.press("y")
    assert desk.finish()[0] == 0


def test_the_operator_can_take_over_or_say_it_is_someone_else(make_study, serve, desk):
    folder = make_study()
    (folder / "participants.csv").write_text("ID\n山田\n", "utf-8")
    address = serve(folder).address

    def enter(participant, reply, name=""):
        desk.types(participant)
        desk.press("return")
        desk.reads(reply, name)

    with connect(address) as crashed:
        take_part(crashed, "山田", 2)
        desk.start("--server", address)
        desk.reads("Participant ID")
        enter("P99", "P99 is not in participants.csv", "mistyped")
        enter("山田", "The session of 山田 is still open", "take-over")
        desk.press("n")
        desk.reads("Each person needs an ID of their own.", "different-person")
        enter("山田", "The session of 山田 is still open")
        desk.press("return")
        desk.reads(INSTRUCTIONS)
        desk.press("space")
        desk.answer("right")
        desk.faces()
        assert next(crashed.session("山田", take_over=True)).position == 4
        desk.answer("left")
        desk.reads("The session has stopped.", "taken-over")
        desk.press("return")
    status, output = desk.finish()
    assert status == 1 and "taken over" in output and len(stored(folder, "山田")) == 3


def test_a_mistyped_id_is_refused_in_the_study_s_language(make_study, serve):
    folder = make_study('language = "ja"')
    (folder / "participants.csv").write_text("ID\nP01\n", "utf-8")
    with (
        connect(serve(folder).address) as booth,
        pytest.raises(Refused, match=r"P10 は participants\.csv にありません"),
    ):
        booth.look_up("P10")


def test_the_demo_says_how_to_get_a_booth_before_it_makes_anything(tmp_path):
    with pytest.raises(FacelabError, match=r"no booth at .* `make play`"):
        command("demo", tmp_path / "demo", "--play", "--booth-python", tmp_path / "python")
    assert not (tmp_path / "demo").exists()


def test_the_demo_can_be_played(desk, tmp_path):
    desk.python = [sys.executable]
    desk.start_python("-m", "faceserver", "demo", tmp_path / "demo", "--play")
    desk.until(lambda pixels: (pixels == 128).mean() > 0.5)
    while len(stored(tmp_path / "demo", "you")) < 6:
        desk.screen()
        desk.xdotool("key", "space", "Left", "sleep", "0.2")
    desk.press("escape")
    desk.until(lambda pixels: find(written("Quit the experiment?", 21), pixels))
    desk.press("y")
    assert desk.finish()[0] == 0 and (tmp_path / "demo" / "report" / "best-faces.png").exists()
