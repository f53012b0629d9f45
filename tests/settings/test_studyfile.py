import re

import pytest

from facecommon.errors import FacelabError
from faceserver.settings.studyfile import new_study_file, parse_settings, read_settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trails = 50", "trails is not a setting. Did you mean trials?"),
        ("[timing]\nfixation = 1", "Did you mean fixation_s?"),
        ("[keys]\ntrials = 5", "belongs above the first"),
        ("[text]\nvisits = 2", "text.visits is misplaced: it belongs above the first"),
        ('[keys]\nlanguages = ["en", "ja"]\n[debrief]\npages = {en = "a", ja = "b"}', "keys.languages is misplaced"),
        ("deadline_s = 2", r"belongs under \[timing\]"),
        ("trials = 0", "trials is 0. Input should be greater than or equal to 1"),
        ("trials = true", "trials is True"),
        ('protocol = "adaptiv"', "Did you mean adaptive?"),
        ("[timing]\nfixation_s = 500", "timing.fixation_s is 500"),
        ('[keys]\nleft = "lefft"', "Did you mean left?"),
        ('[keys]\nleft = "f"\nright = "F"', "different keys"),
        ('[[tasks]]\nname = "kind"', "needs a question"),
        ('[[tasks]]\nname = "cute"\n[[tasks]]\nname = "Cute"', "same name"),
        ('[tasks]\nname = "cute"', "double brackets"),
        ('[text]\nthank = "x"', "Did you mean thanks?"),
        ("[display]\nsize_deg = 10", "also needs distance_cm"),
        ('[display]\nbackground = "gris"', "display.background"),
        ("trials = 10\n[blocks]\nrepeats = 6", "at most half"),
        ('generator = "C:\\Users\\lab\\g.pkl"', "single quotes"),
        ("name = “faces”", "straight quotes"),
        ("trials = １００", "half-width"),
        ("[timing]\nfixation_s = 0,5", "decimals take a point"),
        ("trials = 1\nTrials = 2", "set twice"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(FacelabError, match=message):
        parse_settings(text, "study.toml")


def test_notepad_and_letter_case_change_nothing(tmp_path):
    clean = 'name = "顔"\nprotocol = "paper"\n[keys]\nleft = "f"\n[text]\nthanks = """a\nb"""\n'
    typed = (
        clean.replace("protocol", "Protocol")
        .replace("paper", "Paper")
        .replace("[keys]", "[KEYS]")
        .replace('"f"', '"F"')
    )
    (tmp_path / "s").write_bytes(typed.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_settings(tmp_path / "s") == parse_settings(clean, "")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp932"])
def test_another_encoding_is_named(tmp_path, encoding):
    (tmp_path / "s").write_bytes('name = "顔"'.encode(encoding))
    with pytest.raises(FacelabError, match="not UTF-8"):
        read_settings(tmp_path / "s")


def test_defaults_follow_the_protocol():
    assert parse_settings('protocol = "paper"', "").session_length == 100
    blocks = parse_settings("[blocks]\npractice = 0", "").blocks
    assert (blocks.practice, blocks.repeats, blocks.validation) == (0, 6, 12)


def test_degrees_become_pixels():
    text = "[display]\nsize_deg = 10\ndistance_cm = 57.15\nscreen_width_cm = 48\nscreen_width_px = 1920"
    assert parse_settings(text, "").display.pixels(1024) == 400


def test_the_templates_comments_are_real_settings():
    text = new_study_file('a "b" \\ {trials}', "demo", "adaptive", 100)
    plain = parse_settings(text, "")
    full = parse_settings(re.sub(r"(?m)^# (?!size_px)(\w+ = )", r"\1", text), "")
    assert plain.name == 'a "b" \\ {trials}'
    assert (full.blocks.model_dump(), full.keys.model_dump()) == (plain.blocks.model_dump(), plain.keys.model_dump())
