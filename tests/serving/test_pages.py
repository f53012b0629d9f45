"""Languages, consent, questions, debriefing and visits, over real sockets."""

import json
from datetime import date, timedelta

import pytest

from faceclient import FacelabError, Refused, connect
from facecommon import messages as m
from faceserver.serving import visits
from helpers import people, points, take_part
from studies import with_every_page

STUDY = with_every_page("trials = 2\nvisits = 2")
HAND, AGE, REMARK = "利き手はどちらですか？", "年齢を教えてください。", "ご感想をお書きください。"
DEBRIEF = "好みについての研究でした。"
REPLIES = {"language": 1, "question hand": 0, "question age": 21.0, "question remark": " =楽しい "}


class Reader:
    """Agrees, replies from REPLIES, and walks away at the page whose text is `stop_at`."""

    def __init__(self, stop_at=None, **replies):
        self.seen, self.stop_at, self.replies = [], stop_at, REPLIES | replies

    def __call__(self, page):
        self.seen.append(page.text)
        if page.text == self.stop_at:
            raise KeyboardInterrupt
        if page.name.startswith("consent") and page.options:
            return self.replies.get("consent", 0)
        return self.replies.get(page.name)


def refusal(action):
    with pytest.raises(Refused) as caught:
        action()
    return caught.value


def test_two_visits_ask_everything_once_in_the_persons_language(make_study, serve):
    folder, first, second = make_study(STUDY), Reader(), Reader()
    with connect(serve(folder).address) as booth:
        before = take_part(booth, "P01", on_page=first)
        standing = booth.look_up("P01")
        unconfirmed = refusal(lambda: booth.session("P01"))
        after = take_part(booth, "p01", new_visit=True, on_page=second)
        assert refusal(lambda: booth.session("P01", new_visit=True)).code == "finished"
    assert first.seen[1:] == ["研究について", "同意しますか？", HAND, AGE, REMARK]
    assert second.seen == [DEBRIEF]
    assert (standing.state, standing.visit, standing.visits, standing.language) == ("returning", 1, 2, "ja")
    assert unconfirmed.code == "returning" and "回目" in str(unconfirmed)
    assert before[0].question == "どちらの顔がより魅力的ですか？" and before[0].question in after[0].message
    assert points(before) != points(after)
    (person,) = people(folder)
    assert (person.language, person.consent_version) == ("ja", "v3") and person.consented_at
    assert person.answers == {"hand": "left", "age": "21", "remark": "=楽しい"}


def test_declining_or_leaving_before_consent_stores_nothing(make_study, serve):
    folder = make_study(STUDY)
    with connect(serve(folder).address) as booth:
        untouched = (folder / "study.sqlite").read_bytes()
        declined = refusal(lambda: booth.session("Shy", on_page=Reader(consent=1)))
        with pytest.raises(KeyboardInterrupt):
            booth.session("Shy", on_page=Reader("同意しますか？"))
        with pytest.raises(FacelabError, match="on_page"):
            booth.session("Shy")
    assert declined.code == "declined" and "保存されていません" in str(declined)
    assert (folder / "study.sqlite").read_bytes() == untouched


@pytest.mark.parametrize("page", [AGE, REMARK, DEBRIEF])
def test_a_session_resumes_at_its_page_after_a_restart(make_study, serve, page):
    folder, again = make_study(STUDY.replace("visits = 2", "")), Reader()
    running = serve(folder)
    with connect(running.address) as booth, pytest.raises(KeyboardInterrupt):
        take_part(booth, "P01", on_page=Reader(page))
    running.stop()
    with connect(serve(folder).address) as booth:
        assert booth.look_up("P01").state == "paused"
        take_part(booth, "P01", on_page=again)
        assert booth.look_up("P01").state == "finished"
    assert again.seen[0] == page


def test_the_list_picks_the_language_and_questions_can_be_skipped(make_study, serve):
    folder = make_study(STUDY)
    (folder / "participants.csv").write_text("ID,Language\nA,EN\nB,Japanese\nC,日本語\nD,\nE,fr\n", "utf-8")
    with connect(serve(folder).address) as booth:
        assert [booth.look_up(name).language for name in "ABCD"] == ["en", "ja", "ja", None]
        assert "'fr'" in str(refusal(lambda: booth.look_up("E")))
        skipping = Reader(**dict.fromkeys(REPLIES))
        take_part(booth, "A", on_page=skipping)
    assert skipping.seen[0] == "About the study"
    assert people(folder)[0].answers == {"hand": None, "age": None, "remark": None}


def test_the_server_checks_replies_itself_and_counts_each_once(make_study, serve):
    folder = make_study(STUDY)
    with connect(serve(folder).address) as booth:
        session = booth.session("P01", on_page=Reader())

        def send(page, value):
            return booth.ask(
                m.PageReply(study=booth.welcome.study, token=session._token, page=page, value=value), m.Done
            )

        assert refusal(lambda: send("question age", 30)).code == "server_behind"
        assert [refusal(lambda v=v: send("question hand", v)).code for v in (2, -1, "left", 0.5)] == ["malformed"] * 4
        send("question hand", 1)
        send("question hand", 1)
        assert refusal(lambda: send("question hand", 0)).code == "conflict"
        assert refusal(lambda: send("question age", 17)).code == "malformed"
        assert refusal(lambda: send("debrief 1", None)).code == "server_behind"
    assert json.dumps(people(folder)[0].answers) == '{"hand": "right"}'


def test_the_gap_between_visits_counts_calendar_days(make_study, serve, monkeypatch):
    def after(days):
        monkeypatch.setattr(visits, "date", type("date", (), {"today": lambda: date.today() + timedelta(days)}))

    with connect(serve(make_study("trials = 1\nvisits = 2\nvisit_gap_days = 7")).address) as booth:
        take_part(booth, "P01")
        take_part(booth, "P01", pilot=True)
        assert take_part(booth, "P01", pilot=True, new_visit=True)
        after(5)
        assert refusal(lambda: booth.session("P01", new_visit=True)).code == "too_early"
        after(7)
        assert booth.session("P01", new_visit=True).visit == 2
