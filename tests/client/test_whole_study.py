"""Two languages, consent, questions, debriefing and two visits in the real window, with a kill on each kind of page."""

from faceserver.settings.texts import ENGLISH, JAPANESE
from helpers import people, side, stored
from studies import with_every_page

LONG = "\\n\\n".join(
    f"第{number}項　" + "参加は自由であり、いつでもやめることができます。" * 4 for number in range(1, 7)
)
STUDY = with_every_page("trials = 2\nvisits = 2\n[timing]\nfixation_s = 0.1", consent_ja=LONG)


class Operator:
    def __init__(self, desk, address):
        self.desk, self.address = desk, address

    def start(self, participant):
        self.desk.kill()
        self.desk.start("--server", self.address)
        self.enter(participant)

    def enter(self, participant):
        self.desk.reads("Participant ID")
        self.type(participant)

    def type(self, text):
        self.desk.types(text)
        self.desk.press("return")

    def kill_and_resume_at(self, text, name=""):
        self.desk.reads(text, name)
        self.start("p1")
        self.desk.reads("The session of p1 is still open")
        self.desk.press("return")
        self.desk.reads(text)

    def press_at(self, text, *keys, name=""):
        self.desk.reads(text, name)
        self.desk.press(*keys)


def test_a_whole_study_survives_a_kill_on_each_kind_of_page(make_study, serve, desk):
    folder = make_study(STUDY)
    booth = Operator(desk, serve(folder).address)

    # Nothing is stored before consent, so these pages begin again.
    booth.start("p1")
    desk.reads("言語を選んでください。", "language")
    booth.start("p1")
    booth.press_at(ENGLISH["choice_hint"], "up", "return")
    desk.reads("第1項")
    booth.start("p1")
    assert not people(folder)
    booth.press_at(JAPANESE["choice_hint"], "down", "down", "return")
    booth.press_at("第1項", "space", name="ja-consent-1")
    booth.press_at("第6項", "left", name="ja-consent-2")
    booth.press_at("第1項", "space")
    booth.press_at("第6項", "space")
    booth.press_at("同意しますか？", "return", "space", "down", name="ja-agree")  # pressing on agrees to nothing
    desk.until(lambda pixels: not desk.place_of(JAPANESE["agree"], pixels), "ja-agree-picked")
    assert not people(folder)
    desk.press("return")

    booth.kill_and_resume_at("利き手はどちらですか？", "ja-choice")
    desk.click(*desk.reads("右手"))
    desk.until(lambda pixels: not desk.place_of("右手", pixels))
    desk.press("return")
    booth.kill_and_resume_at("年齢を教えてください。", "ja-number")
    booth.type("7")
    desk.reads("18 以上の数を入力してください。", "ja-too-low")
    booth.type("21")
    booth.press_at("これから、2つの顔が", "space")
    desk.answer("right")
    desk.answer("left")
    booth.kill_and_resume_at("ご感想をお書きください。", "ja-text")
    booth.type("楽 ok")
    booth.press_at("これで終了です。", "return", name="ja-thanks")

    # The second visit asks nothing again, and only once the operator has said yes.
    booth.enter("p1")
    booth.press_at("p1 has finished visit 1 of 2", "return", "n", name="returning")
    desk.reads(ENGLISH["different_person"])
    booth.enter("p1")
    booth.press_at("p1 has finished visit 1 of 2", "y")
    booth.press_at("これから、2つの顔が", "space")
    desk.answer("left")
    desk.answer("left")
    booth.kill_and_resume_at("好みについての研究でした。", "ja-debrief")
    booth.press_at(JAPANESE["carry_on"], "space")
    booth.press_at("これで終了です。", "return")

    # One declines, and one skips every question.
    for participant, reply in (("p2", "up"), ("p3", "down")):
        booth.enter(participant)
        booth.press_at(ENGLISH["choose_language"], "down", "return")
        booth.press_at("About the study", "space")
        booth.press_at("Do you agree?", reply, "return", name="agree")
        if participant == "p2":
            booth.press_at("You will not take part", "return", name="declined")
    booth.press_at(ENGLISH["no_answer"], "up", "return", name="choice")
    booth.press_at(ENGLISH["number_hint"], "return", name="number")
    booth.press_at(ENGLISH["skip"], "return", name="skip")
    desk.reads("You will see two faces")

    first, last = people(folder)
    assert (first.participant, first.language, first.consent_version) == ("p1", "ja", "v3")
    assert (last.participant, last.language) == ("p3", "en")
    assert first.answers == {"hand": "right", "age": "21", "remark": "楽 ok"}
    assert last.answers == {"hand": None, "age": None}
    assert [side(trial) for trial in stored(folder, "p1")] == ["right", "left", "left", "left"]
