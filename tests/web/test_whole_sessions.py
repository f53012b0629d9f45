"""From a link to the export, in real browsers."""

import pytest

from browsers import DESKTOP, PHONE, assert_shows, open_firefox
from helpers import eventually, people, rows, stored
from lab import command
from studies import with_every_page

TASKS = """
trials = 2
[[tasks]]
name = "attractive"
[[tasks]]
name = "cute"
response = "best"
[[tasks]]
name = "trustworthy"
response = "best-worst"
faces = 5
[[tasks]]
name = "dominant"
response = "rating"
[timing]
fixation_s = 0.1
[display]
size_px = 384
[online]
smallest_px = 100
"""
STUDY = with_every_page(
    TASKS, consent_en="About <b>the</b> study <img src=x onerror=alert(1)>", consent_ja="研究<b>について</b>"
)
# By the number of faces: the targets to pick in a task's two trials, from 0.
PICKS = {2: [[1], [0]], 4: [[3], [1]], 5: [[4, 0], [1, 2]], 1: [[6], [0]]}


def pick(tab, faces, target, *, keys):
    if not keys:
        tab.hit(".key" if faces == 1 else ".place", target)
    elif faces == 2:
        tab.press(["ArrowLeft", "ArrowRight"][target])
    else:
        tab.press(str(target + 1))


def type_in(tab, name, text):
    tab.wait(name)
    tab.hit("input")
    tab.evaluate("document.querySelector('input').select()")
    for letter in text:
        tab.press(letter)
    tab.press("Enter")


def take_part(tab, *, language, keys):
    """With `keys`, each task's first trial is answered by keyboard. Returns the faces that were on the screen."""
    tab.carry_on("language", option=language)
    tab.wait("consent")
    assert "<b>" in tab.text() and not tab.boxes("main b, main img")
    tab.hit("button")
    eventually(lambda: tab.boxes("label"))
    tab.carry_on("consent", option=0)
    tab.carry_on("question hand", option=1)
    type_in(tab, "question age", "17")
    assert "18" in tab.text()
    type_in(tab, "question age", "21")
    shown = []
    for position in range(1, 9):
        first = position % 2 == 1
        if first:
            tab.wait("message")
            if keys:
                tab.press("Space")
            else:
                tab.hit("button")
        tab.wait(f"trial {position}")
        shown.append(tab.faces())
        faces = len(shown[-1])
        for target in PICKS[faces][0 if first else 1]:
            pick(tab, faces, target, keys=keys and first)
    type_in(tab, "question remark", "=ok")
    assert "C0DE" not in tab.text()
    tab.carry_on("debrief")
    tab.wait("completion")
    assert "C0DE" in tab.text()
    return shown


def check_records(site, shown, *, language, keys):
    trials = stored(site.folder, "P01")
    for faces, trial in zip(shown, trials, strict=True):
        assert_shows(faces, site.painter, trial.points)
        picks = PICKS[len(faces)][trial.trial - 1]
        assert list(trial.response) == ([picks[0] + 1] if len(faces) == 1 else picks)
        assert trial.mouse == (not keys or trial.trial == 2)
        assert trial.face_device_px == faces[0].width
        assert not (trial.shown_twice or trial.left_full_screen)
    (person,) = people(site.folder)
    assert (person.language, person.answers) == (language, {"hand": "right", "age": "21", "remark": "=ok"})
    return trials


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_a_whole_session_in_chromium(make_site, visit, tmp_path, device):
    site, on_desktop = make_site(STUDY), device is DESKTOP
    tab = visit(site.link("P01", completion_code="C0DE"), device)
    shown = take_part(tab, language=0 if on_desktop else 1, keys=on_desktop)

    trials = check_records(site, shown, language="en" if on_desktop else "ja", keys=on_desktop)
    (pair, _) = (trial for trial in trials if trial.task == "attractive")
    if on_desktop:
        assert pair.face_css_px == 384
    else:
        assert 160 < pair.face_css_px == pair.face_device_px / 2 < 195
    assert not any(trial.interrupted for trial in trials)
    assert not tab.errors and all(url.startswith(site.url) for url in tab.requests)
    assert ("That is the end" if on_desktop else "これで終了です") in tab.text()

    command("export", site.folder, "--out", tmp_path / "out")
    (path,) = (tmp_path / "out").rglob("*trials*.csv")
    exported = {(row["task"], row["trial"]): row for row in rows(path)}
    assert [exported["attractive", trial]["choice"] for trial in "12"] == ["right", "left"]
    assert [exported["cute", trial]["best"] for trial in "12"] == ["d", "b"]
    assert [exported["trustworthy", trial]["worst"] for trial in "12"] == ["a", "c"]
    assert [exported["dominant", trial]["rating"] for trial in "12"] == ["7", "1"]


def test_a_whole_session_in_firefox(make_site, tmp_path):
    site = make_site(STUDY)
    with open_firefox(tmp_path / "profile") as tab:
        tab.go(site.link("P01", completion_code="C0DE"))
        shown = take_part(tab, language=0, keys=True)
    check_records(site, shown, language="en", keys=True)
