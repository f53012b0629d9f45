"""What booths say unless study.toml words it. Any text can be replaced there, under [text]."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from facecommon.messages import FormatName
from faceserver.settings import online_texts
from faceserver.settings.languages import english, japanese

ENGLISH = english.TEXTS | online_texts.ENGLISH
JAPANESE = japanese.TEXTS | online_texts.JAPANESE
LANGUAGES = {"en": ENGLISH, "ja": JAPANESE}
NAMES_IN_ENGLISH = {"en": "English", "ja": "Japanese"}
_TRAITS = {"en": english.TRAITS, "ja": japanese.TRAITS}
_OTHER_TRAIT = {"en": english.OTHER_TRAIT, "ja": japanese.OTHER_TRAIT}

QUESTIONS = tuple(english.TRAITS)  # the tasks that need no question in study.toml
# These are added to other texts, and may be empty. A study that began without them must stay without them.
NOTICES = ("looks_only", "new_question", "new_part", "time_limit")
INSTRUCTIONS: dict[FormatName, str] = {
    "pair": "instructions",
    "best": "instructions_best",
    "best-worst": "instructions_best_worst",
    "rating": "instructions_rating",
}
_ATTRACTIVENESS = ("attractive", "attractiveness", "魅力", "魅力度", "魅力的")

_FOR_OPERATORS = {
    "enter_id", "enter_id_hint", "pilot", "resume", "take_over", "details", "resume_hint", "different_person",
    "not_listed", "lost_zeros", "returning_hint",
}  # fmt: skip
_FOR_VISITS = {"returning", "returning_hint", "too_early"}
_FOR_PAGES = {
    "agree", "decline", "declined", "back_hint", "choice_hint", "no_answer", "number_hint", "text_hint", "skip_hint",
    "skip", "skip_keys", "not_a_number", "too_low", "too_high",
}  # fmt: skip
# Marks and additions that only the built-in wording needs.
_FOR_BUILT_INS = {"looks_only", "pairs", "rounds"}


def needed_texts(
    responses: Collection[FormatName], *, pages: bool, visits: bool, deadline: bool, tasks: int = 2,
    operator: bool = True, online: bool = False,
) -> set[str]:  # fmt: skip
    """What a language that is not built in must give.

    `responses` are those of the tasks without instructions of their own. `pages` is consent, questions or debriefing.
    """
    unused = _FOR_BUILT_INS | {name for response, name in INSTRUCTIONS.items() if response not in responses}
    if not pages:
        unused |= _FOR_PAGES
    if not visits:
        unused |= _FOR_VISITS
    if not deadline:
        unused |= {"time_limit", "too_slow", "pause"}
    if tasks == 1:
        unused |= {"new_question", "new_part"}
    if not operator:
        unused |= _FOR_OPERATORS
    if not online:
        unused |= online_texts.ENGLISH.keys()
    return ENGLISH.keys() - unused


@dataclass(frozen=True, kw_only=True)
class TaskWording:
    """Empty where the study file must supply it."""

    question: str
    worst_question: str
    labels: tuple[str, ...]  # the two ends of a rating scale
    instructions: str


def task_wording(task: str, response: FormatName, language: str, texts: Mapping[str, str]) -> TaskWording:
    """What a task with this folded name says unless the study file words it. `texts` are the study's."""
    name = INSTRUCTIONS[response]
    instructions = texts.get(name, "")
    if language not in LANGUAGES:
        return TaskWording(question="", worst_question="", labels=(), instructions=instructions)

    if task in _ATTRACTIVENESS and instructions == LANGUAGES[language][name]:
        instructions += texts["looks_only"]
    trait = _TRAITS[language].get(task, _OTHER_TRAIT[language])
    questions = {"pair": trait.pair, "best": trait.best, "best-worst": trait.best, "rating": trait.rating}
    return TaskWording(
        question=questions[response], worst_question=trait.worst, labels=trait.ends, instructions=instructions
    )
