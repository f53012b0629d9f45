"""What the report says of browsers and of timed exposures."""

from facecommon.messages import Conditions
from helpers import rows
from lab import command, enrol, with_two_components

STUDY = """
languages = ["en", "ja"]
trials = 18
[timing]
exposure_s = 0.2
[online]
jpeg_quality = 80
catch_trials = 2
"""


def report(folder):
    command("report", folder, "--no-faces")
    return (folder / "report" / "methods.txt").read_text("utf-8")


def in_browser(*, small, left):
    """In so many trials the faces were under the design's 32 px, and in so many the full screen was left."""
    return lambda position: Conditions(
        face_css_px=31 if position <= small else 32, left_full_screen=position <= left, mouse=position == 1
    )


def test_browsers_and_exposures_are_described_and_flagged_past_a_tenth_of_the_trials(make_study):
    folder = with_two_components(make_study(STUDY))
    exposures = {1: 0.183, 2: 0.217, 4: 0.25}
    enrol(folder, "Lab", measured=lambda at: Conditions(exposure_s=exposures.get(at), keyboard="ptb"), language="ja")
    enrol(folder, "Fine", panel="prolific", measured=in_browser(small=2, left=2))
    enrol(folder, "Small", panel="prolific", measured=in_browser(small=3, left=0))
    enrol(folder, "Away", panel="club", measured=in_browser(small=0, left=3))

    methods = report(folder)
    for sentence in (
        "By language: 3 “English” and 1 “Japanese”.",
        "Of them, 3 took part online in their own browser (2 through Prolific and 1 through the panel “club”) and 1 in "
        "the lab.",
        "The study was offered in English and Japanese, and is quoted here in English.",
        "In the lab, faces were shown with PsychoPy (Peirce et al., 2019).",
        "Online, faces were sent as JPEG at quality 80 and scaled to fit the window.",
        "They were a median of 32 CSS pixels wide (range 31–32).",
        "Each online task also had 2 easy catch trials.",
        "hidden after a median of 217 ms as measured (range 183–250 ms; set to 200 ms).",
        "3 answers were given by click or tap.",
    ):
        assert sentence in methods

    flags = {row["participant"]: row["flags"] for row in rows(folder / "report" / "tables" / "table1.csv")}
    assert [name for name, flagged in flags.items() if "faces too small" in flagged] == ["Small"]
    assert [name for name, flagged in flags.items() if "often interrupted" in flagged] == ["Away"]


def test_a_study_that_ran_online_alone_says_nothing_of_the_lab(make_study):
    folder = with_two_components(make_study(STUDY))
    enrol(folder, "P1", panel="sona")
    methods = report(folder)
    assert "They took part online, in their own browser (1 through SONA)." in methods
    assert "Faces were set to be hidden after 200 ms; this was not measured." in methods
    assert "the lab" not in methods
