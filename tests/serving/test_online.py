"""What a browser can and cannot do, through the service alone: as any second transport would call it."""

import secrets
from urllib.parse import parse_qsl, urlsplit

import pytest

import online
from faceclient import connect
from facecommon import messages as m
from faceserver.serving import limits
from faceserver.serving.online.line import SILENCE_S, Line
from faceserver.serving.principal import Principal
from faceserver.study.folder import Study
from helpers import faceserver, people, stored, take_part
from lab import command

SMALL = "trials = 2\n[display]\nsize_px = 32\n"


class Browser:
    def __init__(self, running, url, panel_id="abc"):
        self.service, self.principal = running.server.service, Principal.browser(secrets.token_hex(32))
        parameters = dict(parse_qsl(urlsplit(url.replace("{ID}", panel_id)).query))
        self.link = {"link": parameters.pop("link", ""), "parameters": parameters}
        self.study = running.server.service._rules._study_id

    def ask(self, request):
        return self.service.submit(self.principal, request).result(30).reply

    def join(self, **options):
        self.claim = {"study": self.study, "token": secrets.token_hex(16)}
        reply = self.ask(m.Join(**self.link, **self.claim, **options))
        self.position = getattr(reply, "answered", 0) + 1
        return reply

    def step(self):
        reply = self.ask(m.Next(position=self.position, **self.claim))
        if isinstance(reply, m.Faces):
            self.ask(m.Answer(position=self.position, faces_id=reply.faces_id, response=[0], rt_s=1.0, **self.claim))
            self.position += 1
        return reply

    def finish(self):
        replies = [self.step()]
        while isinstance(replies[-1], m.Faces):
            replies.append(self.step())
        return replies


def make_link(folder, participant=None, **terms):
    return online.make_link(folder, "http://127.0.0.1", participant, **terms)


def enrolled(folder):
    return [person.participant for person in people(folder)]


def test_a_browser_sees_no_coordinates_or_checks_and_gets_its_code_only_at_the_end(make_study, serve, monkeypatch):
    monkeypatch.setattr(limits, "BROWSER_REQUESTS_PER_SECOND", 1000)
    folder = make_study("trials = 16\n[display]\nsize_px = 32", plain=False)
    url = make_link(folder, completion_code="C0DE", redirect="https://panel.example/done?survey_code={id}")
    browser = Browser(serve(folder), url, "4711")
    early = [browser.ask(m.Greet(**browser.link)), browser.join()]
    skipping = browser.ask(m.Next(position=early[1].total + 1, **browser.claim))
    *trials, end = browser.finish()

    everything = "".join(reply.model_dump_json() for reply in [*early, skipping, *trials])
    assert "C0DE" not in everything and '"attractive"' not in everything
    assert {(trial.kind, len(trial.points)) for trial in trials} == {("main", 0)}
    assert end == m.Completion(code="C0DE", redirect="https://panel.example/done?survey_code=4711")
    assert {trial.kind for trial in stored(folder, "web:4711")} == {"practice", "main", "repeat", "catch", "validation"}
    assert browser.join().state == "finished" and browser.step() == end


def test_a_browser_reaches_no_other_session(make_study, serve):
    folder = make_study(SMALL)
    running, url = serve(folder), make_link(folder)
    owner, other = Browser(running, url), Browser(running, url)
    owner.join()
    with connect(running.address) as booth:
        lab = booth.session("P01")
        for token in (owner.claim["token"], lab._token):
            assert other.ask(m.Next(study=other.study, token=token, position=1)).code == "not_yours"
        assert other.ask(m.LookUp(study=other.study, participant="P01", pilot=False)).code == "malformed"
        assert other.join().code == "link_used"
        assert Browser(running, make_link(folder, "P01")).join().code == "link_used"
        assert Browser(running, url, "P01").join().answered == 0
        assert next(lab).position == 1
    assert enrolled(folder) == ["web:abc", "P01", "web:P01"]


def test_an_id_that_is_taken_looks_like_any_other_until_consent(make_study, serve):
    folder = make_study(SMALL + '[consent]\npages = "Agree?"')
    running, url = serve(folder), make_link(folder)
    page = Browser(running, url).join()
    Browser(running, url).join(replies={page.name: 0})
    taken, free = Browser(running, url), Browser(running, url, "new")
    assert taken.ask(m.Greet(**taken.link)) == free.ask(m.Greet(**free.link))
    assert taken.join() == free.join() == page
    assert taken.join(replies={page.name: 0}).code == "link_used"


def test_a_member_of_a_panel_is_not_missed_in_the_list_on_withdrawal(make_study, serve):
    folder = make_study(SMALL)
    (folder / "participants.csv").write_text("ID\nP01\n")
    Browser(serve(folder), make_link(folder)).join()
    output = command("withdraw", "web:abc", folder, "--yes")
    assert "is erased from the database" in output and "participants.csv" not in output


def test_bad_links_are_refused_and_store_nothing(make_study, serve):
    folder = make_study(SMALL)
    running, panel, personal, expired = (
        serve(folder),
        make_link(folder),
        make_link(folder, "P01"),
        make_link(folder, days=0),
    )
    before = (folder / "study.sqlite").read_bytes()
    cases = [
        ("http://127.0.0.1/", "bad_link"),
        (panel.replace("link=", "link=x"), "bad_link"),
        (panel.replace("{ID}", ""), "bad_link"),
        (panel.replace("{ID}", "{{%PROLIFIC_PID%}}"), "bad_link"),
        (personal.replace("P01", "P02"), "bad_link"),
        (expired, "link_closed"),
    ]
    assert [Browser(running, url).join().code for url, _ in cases] == [code for _, code in cases]
    assert (folder / "study.sqlite").read_bytes() == before and b"P01" not in before


def test_a_second_tab_takes_over_and_a_new_link_moves_a_session(make_study, serve):
    folder = make_study(SMALL)
    running, url = serve(folder), make_link(folder, "P01")
    first = Browser(running, url)
    first.join()
    first.step()
    old_tab = first.claim
    assert first.join().answered == 1
    refusal = first.ask(m.Next(position=2, **old_tab))
    assert refusal.code == "taken_over" and "booth" not in refusal.message
    assert Browser(running, url).join().code == "link_used"

    moved = Browser(running, make_link(folder, "p01"))
    assert moved.join().answered == 1
    assert first.join().code == "link_used" and len(moved.finish()) == 2


def test_places_fill_come_free_and_close_without_dropping_anyone(make_study, serve):
    folder = make_study(SMALL + '[online]\nurl = "https://faces.example.org"')
    url = faceserver("link", folder, "--places", 2, "--group", "UK").splitlines()[0]
    running = serve(folder)
    finisher, leaver, third = (Browser(running, url, name) for name in "abc")
    finisher.join(), finisher.finish(), leaver.join()
    assert url.startswith("https://faces.example.org/?link=") and third.join().code == "full"
    with Study(folder).store() as store:
        store._db.execute("UPDATE sessions SET started_at = '2000', last_answer_at = last_answer_at || ''")
        store._db.execute("UPDATE sessions SET last_answer_at = '2000-01-01T00:00:00+00:00' WHERE answered")
    assert third.join().answered == 0
    faceserver("link", folder, "--close", 1)
    assert Browser(running, url, "d").join().code == "link_closed"
    leaver.join()
    assert isinstance(leaver.finish()[-1], m.Completion)
    with Study(folder).snapshot() as store:
        assert store.people()[0].about == {"group": "UK", "panel": "web"}


def test_the_next_visit_needs_the_same_browser_or_a_later_link(make_study, serve):
    folder = make_study("visits = 3\n" + SMALL)
    running, url = serve(folder), make_link(folder)
    browser = Browser(running, url)
    browser.join(), browser.finish()
    assert browser.join().state == "returning"
    assert Browser(running, url).join(new_visit=True).code == "link_used"
    assert browser.join(new_visit=True).visit == 2
    browser.finish()
    assert Browser(running, make_link(folder)).join().visit == 3
    assert enrolled(folder) == ["web:abc"]


def test_newcomers_wait_in_line_and_the_lab_does_not(make_study, serve):
    folder = make_study(SMALL + "[online]\nmax_sessions = 1")
    running, url = serve(folder), make_link(folder)
    first, second, third = (Browser(running, url, name) for name in "abc")
    first.join()
    assert [second.join(), third.join()] == [m.Waiting(place=1), m.Waiting(place=2)]
    first.finish()
    assert third.join() == m.Waiting(place=1) and second.join().state == "held"
    with connect(running.address) as booth:
        assert len(take_part(booth, "P01")) == 2
    assert enrolled(folder) == ["web:a", "web:b", "P01"]


def test_a_seat_comes_free_at_once_after_a_session_in_the_lab_or_a_refusal_to_consent(make_study, serve):
    folder = make_study(SMALL + '[consent]\npages = "Agree?"\n[online]\nmax_sessions = 1')
    running, url = serve(folder), make_link(folder)
    decliner, follower = Browser(running, url, "a"), Browser(running, url, "b")
    with connect(running.address) as booth:
        next(booth.session("P01", on_page=lambda page: 0))
        assert decliner.join() == m.Waiting(place=1)
    page = decliner.join()
    assert isinstance(page, m.Page) and follower.join() == m.Waiting(place=1)
    assert decliner.join(replies={page.name: 1}).code == "declined"
    assert follower.join() == page


def test_seats_of_the_silent_and_the_idle_come_free():
    now = [0.0]
    line = Line(seats=2, idle_s=600, clock=lambda: now[0])
    assert [line.place(key) for key in ("silent", "idle", "x", "y")] == [0, 0, 1, 2]

    def after(seconds):
        for _ in range(seconds // 10):
            now[0] += 10
            line.keep("idle")
            places = [line.place(key) for key in "xy"]
        return places

    assert after(int(SILENCE_S) + 10) == [0, 1]
    assert after(400) == [0, 1]
    line.note_booth("lab")
    assert after(200) == [0, 0]
    line.note_booth("lab")
    line.leave("x")
    assert line.place("z") == 1


@pytest.mark.parametrize("limit", ["BROWSER_REQUESTS_PER_SECOND", "STRANGER_REQUESTS_PER_SECOND"])
def test_a_flood_is_refused_and_others_carry_on(make_study, serve, monkeypatch, limit):
    folder = make_study(SMALL)
    running, url = serve(folder), make_link(folder)
    seated, flooder = Browser(running, url), Browser(running, "http://127.0.0.1/?link=guess")
    seated.join()
    monkeypatch.setattr(limits, limit, 5)
    futures = [flooder.service.submit(flooder.principal, m.Greet(**flooder.link)) for _ in range(200)]
    assert isinstance(seated.step(), m.Faces)
    assert [future.result(30).reply.code for future in futures].count("busy") > 150
