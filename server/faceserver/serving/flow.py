"""The pages around a session's trials, in order: language, consent, questions, the trials, questions, debriefing.

A page is due because of what is stored, so a session resumes at it. Nothing is stored before consent: until then the
booth sends the replies so far with each request.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass

from facecommon import messages as m
from facecommon.messages import Refused
from facecommon.names import folded
from faceserver.settings.pages import Question
from faceserver.settings.schema import Settings
from faceserver.settings.texts import NAMES_IN_ENGLISH
from faceserver.storage.records import SessionRecord
from faceserver.storage.store import Store

_AGREE = 0


@dataclass(frozen=True)
class Entry:
    """What the pages before enrolment came to."""

    language: str
    consent_version: str | None


class Flow:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings  # in the operator's language
        self._versions = {language: settings.in_language(language) for language in settings.spoken}
        forms = [version.consent.pages for version in self._versions.values() if version.consent]
        self._consent_digest = hashlib.sha256(json.dumps(forms).encode()).hexdigest()[:8]

    def worded(self, language: str) -> Settings:
        return self._versions[language]

    def listed_language(self, participant: str, about: Mapping[str, str]) -> str | None:
        """None if the participant is to choose."""
        if len(self._versions) == 1:
            return self.settings.language
        cell = about.get("language", "")
        if not cell:
            return None
        for language, version in self._versions.items():
            names = (language, NAMES_IN_ENGLISH.get(language, language), version.text["language_name"])
            if folded(cell) in map(folded, names):
                return language
        raise Refused(
            "bad_id",
            f"participants.csv gives {participant} the language {cell!r}, and this study has "
            f"{' and '.join(self._versions)}. Mend that cell, or empty it to let them choose.",
        )

    def entry(self, language: str | None, replies: Mapping[str, m.PageValue]) -> Entry | m.Page:
        """The first page that a newcomer has not replied to, if there is one."""
        if language is None:
            page = self._language_page()
            if page.name not in replies:
                return page
            language = list(self._versions)[_option(page, replies[page.name])]
        version = self._versions[language]
        if version.consent is None:
            return Entry(language=language, consent_version=None)

        pages = self._consent_pages(version, version.consent.pages)
        for page in pages:
            if page.name not in replies:
                return page
        if _option(pages[-1], replies[pages[-1].name]) != _AGREE:
            raise Refused("declined", version.text["declined"])
        return Entry(language=language, consent_version=version.consent.version or self._consent_digest)

    def due(self, session: SessionRecord) -> m.Page | None:
        """The page that comes before the session's next trial, or before its end."""
        person, version = session.person, self.worded(session.person.language)
        for question in version.questions:
            if question.name not in person.answers and (question.when == "before" or session.finished):
                return _question_page(question, version.language)
        debrief = version.debrief
        if debrief is None or not session.finished or session.debrief_pages == len(debrief.pages):
            return None
        if session.visit < version.visits and not debrief.every_visit:
            return None
        number = session.debrief_pages
        return m.Page(name=f"debrief {number + 1}", kind="read", language=version.language, text=debrief.pages[number])

    def record(self, store: Store, session: SessionRecord, reply: m.PageReply) -> None:
        """Stores the reply to the page that is due. The same reply again changes nothing."""
        question = next((one for one in self.settings.questions if reply.page == _page_name(one)), None)
        page = self.due(session)
        if page is None or page.name != reply.page:
            self._check_repeated(session, question, reply)
        elif question:
            store.put_question_answer(session.person, question.name, self._stored(question, reply.value))
        else:
            store.count_debrief_page(session)

    def _check_repeated(self, session: SessionRecord, question: Question | None, reply: m.PageReply) -> None:
        person = session.person
        if question and question.name in person.answers:
            if person.answers[question.name] != self._stored(question, reply.value):
                raise Refused("conflict", f"The question {question.name} already has another answer.")
        elif reply.page not in [f"debrief {number + 1}" for number in range(session.debrief_pages)]:
            raise Refused("server_behind", "This page is not due. Enter the ID again to go on.")

    def _stored(self, question: Question, value: m.PageValue) -> str | None:
        """An option is stored in the operator's language, so that groups do not part by language."""
        page = _question_page(question, self.settings.language)
        _check(page, value)
        if value is None:
            return None
        if question.type == "choice":
            return question.options[_option(page, value)]
        if isinstance(value, str):
            return value.strip() or None
        return f"{value:.15g}"

    def _language_page(self) -> m.Page:
        texts = [version.text for version in self._versions.values()]
        return m.Page(
            name="language",
            kind="choice",
            language=self.settings.language,
            text="\n".join(text["choose_language"] for text in texts),
            options=[text["language_name"] for text in texts],
        )

    def _consent_pages(self, version: Settings, texts: list[str]) -> list[m.Page]:
        # The digest is in each name, so that replies to another wording do not count.
        pages = [
            m.Page(name=f"consent {self._consent_digest} {number}", kind="read", language=version.language, text=text)
            for number, text in enumerate(texts, 1)
        ]
        asking = {"kind": "choice", "options": [version.text["agree"], version.text["decline"]]}
        return [*pages[:-1], pages[-1].model_copy(update=asking)]


def _page_name(question: Question) -> str:
    return f"question {question.name}"


def _question_page(question: Question, language: str) -> m.Page:
    return m.Page(
        name=_page_name(question),
        kind=question.type,
        language=language,
        text=question.text,
        options=question.options,
        minimum=question.minimum,
        maximum=question.maximum,
        optional=True,
    )


def _check(page: m.Page, value: m.PageValue) -> None:
    try:
        page.check(value)
    except ValueError as error:
        raise Refused("malformed", f"Bad reply to the page {page.name}: {error}.") from None


def _option(page: m.Page, value: m.PageValue) -> int:
    _check(page, value)
    return int(value or 0)
