"""What can happen to a participant on the way, in real Chromium."""

import time

from browsers import PHONE
from helpers import eventually, people, stored
from online import Caller

QUICK = "[timing]\nfixation_s = 0.05\n"
CONSENT = '[consent]\npages = ["About the study", "Do you agree?"]\n'
KEYS = ["ArrowLeft", "ArrowRight"]


def answer(tab, position, place=0):
    tab.wait(f"trial {position}")
    tab.press(KEYS[place])


def test_reloading_back_a_second_tab_and_a_restart_lose_and_double_nothing(make_site, visit):
    site = make_site(f"trials = 6\n{QUICK}")
    url = site.link("P01")
    tab = visit(url)
    tab.carry_on("message")
    answer(tab, 1, 1)
    tab.wait("trial 2")
    tab.page.reload()
    tab.carry_on("message")
    answer(tab, 2, 0)

    tab.wait("trial 3")
    site.close()  # not `page.route`, which lets a request slip through just after it is set
    tab.press("ArrowRight")
    tab.wait("waiting")
    tab.page.goto("about:blank")  # with an answer that the server has never seen
    site.start()
    assert len(stored(site.folder, "P01")) == 2
    tab.page.go_back()
    tab.carry_on("message")

    tab.wait("trial 4")
    second = type(tab)(tab.page.context, f"{url}&utm_source=mail")
    second.carry_on("message")
    answer(second, 4, 0)
    tab.press("ArrowRight")
    tab.carry_on("taken_over")
    tab.page.wait_for_selector("[data-name=message]")
    tab.carry_on("message")

    tab.wait("trial 5")
    site.close()
    tab.press("ArrowRight")
    site.start()
    answer(tab, 6, 0)
    tab.wait("completion")
    trials = stored(site.folder, "P01")
    assert [trial.response[0] for trial in trials] == [1, 0, 1, 0, 1, 0]
    assert [trial.shown_twice for trial in trials[:4]] == [False, True, False, True]
    visit(url).wait("link_used")


def test_a_small_window_is_told_before_consent_and_declining_stores_nothing(make_site, visit):
    site = make_site(f"trials = 2\n{CONSENT}[display]\nsize_px = 384\n[online]\nsmallest_px = 250")
    tab = visit(site.link("P01"), PHONE)
    tab.wait("too small")
    tab.page.set_viewport_size({"width": 664, "height": 390})
    tab.wait("consent")
    tab.press("Enter")
    eventually(lambda: "Do you agree?" in tab.text())
    tab.carry_on("consent", button=1)
    eventually(lambda: "About the study" in tab.text())
    tab.carry_on("consent")
    eventually(lambda: "Do you agree?" in tab.text())
    tab.wait("consent")
    tab.press("Space")
    assert "give an answer" in tab.text()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        tab.press(key)
    tab.wait("declined")
    assert "experimenter" not in tab.text() and people(site.folder) == []


def test_refusals_and_the_line_are_in_the_browsers_language(make_site, visit):
    site = make_site('languages = ["en", "ja"]\ntrials = 1\n[online]\nmax_sessions = 1')
    tab = visit(site.url, locale="ja-JP")
    tab.wait("bad_link")
    assert "無効" in tab.text()

    url = site.link(about={"language": "en"})
    seated = Caller(url.replace("{ID}", "first"))
    faces = seated.begin()
    tab.page.goto(url.replace("{ID}", "second"))
    tab.wait("line")
    assert "1 番目" in tab.text() and len(people(site.folder)) == 1
    assert seated.ask(seated.answer(faces, 0), seated.next(2)).reply["type"] == "completion"
    tab.wait("message")
    assert "two faces" in tab.text()


def test_faces_go_after_their_exposure_and_the_deadline_ends_a_trial(make_site, visit):
    site = make_site("trials = 2\n[timing]\nfixation_s = 0.3\nexposure_s = 0.2\ndeadline_s = 6")
    tab = visit(site.link("P01"))
    tab.carry_on("message")
    tab.wait("trial 1")
    tab.page.wait_for_selector("[data-phase=hidden]")
    assert all(face.getpixel((64, 64)) == (128, 128, 128) for face in tab.faces())
    tab.hit(".place", 1)
    tab.wait("completion")
    answered, missed = stored(site.folder, "P01")
    assert (answered.response, missed.response, missed.rt_s) == ((1,), None, None)
    assert answered.rt_s > answered.exposure_s > 0.1 and answered.fixation_s > 0.2


def test_times_run_from_the_faces_and_early_or_held_keys_do_not_count(make_site, visit):
    site = make_site("trials = 2\n[timing]\nfixation_s = 2")
    tab = visit(site.link("P01"))
    tab.carry_on("message")
    tab.page.wait_for_selector("[data-phase=fixation]")
    tab.page.keyboard.down("ArrowLeft")
    hidden_at = time.monotonic()
    while tab.screen() != "trial 1":
        hidden_at = time.monotonic() - 0.5  # the faces came after the look before this one
    tab.wait("trial 1")
    tab.page.keyboard.down("ArrowLeft")  # repeats
    time.sleep(0.4)
    tab.press("ArrowRight")
    longest = time.monotonic() - hidden_at
    (trial,) = eventually(lambda: stored(site.folder, "P01"))
    assert trial.response == (1,) and 0.38 < trial.rt_s < longest + 1


def test_losing_the_focus_or_the_full_screen_is_stored_with_its_trial(make_site, visit):
    site = make_site(f"trials = 4\n{QUICK}")
    tab = visit(site.link("P01"))
    tab.carry_on("message")
    answer(tab, 1)
    tab.wait("trial 2")
    tab.evaluate("dispatchEvent(new Event('blur'))")  # a headless tab cannot lose the focus
    answer(tab, 2)
    tab.wait("trial 3")
    tab.evaluate("document.exitFullscreen()")
    answer(tab, 3)
    tab.carry_on("left full screen")
    tab.wait("trial 4")
    assert tab.evaluate("document.fullscreenElement !== null")
    answer(tab, 4)
    tab.wait("completion")
    trials = stored(site.folder, "P01")
    assert [trial.interrupted for trial in trials] == [False, True, False, False]
    assert [trial.left_full_screen for trial in trials] == [False, False, True, False]


def test_the_end_leads_back_to_the_panel_and_the_link_to_the_next_visit(make_site, visit):
    site = make_site(f"trials = 1\nvisits = 2\n{QUICK}")
    url = site.link(redirect=f"{site.url}credit?survey_code={{id}}").replace("{ID}", "4711")
    tab = visit(url)
    tab.carry_on("message")
    answer(tab, 1)
    tab.page.wait_for_url("**/credit?survey_code=4711")
    assert tab.evaluate("document.referrer") == ""
    tab.page.goto(url)
    tab.wait("completion")
    assert "visit 1 of 2" in tab.text()
    tab.hit("button")
    tab.carry_on("message")
    answer(tab, 1, 1)
    tab.wait("completion")
    assert [trial.response for trial in stored(site.folder, "web:4711")] == [(0,), (1,)]
