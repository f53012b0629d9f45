"""How a browser comes by its one session. From then on the rules are those of any booth."""

from dataclasses import replace

from facecommon import messages as m
from facecommon.messages import Refused
from faceserver.serving.admission import Newcomer
from faceserver.serving.online import links, view
from faceserver.serving.online.line import Line
from faceserver.serving.principal import Principal
from faceserver.serving.rules import Rules
from faceserver.settings.online import Online
from faceserver.storage.records import Link, Origin, SessionRecord, seconds_since
from faceserver.storage.store import Store

MAX_OPENINGS = 500  # of one session, each of which is stored


def _used() -> Refused:
    return Refused("link_used", "This link has already been used.")


class Entrance:
    def __init__(self, store: Store, rules: Rules, online: Online) -> None:
        """`online` is the study file's, since the numbers of seats and minutes may change in a frozen study."""
        self._store, self._rules, self._online = store, rules, online
        self._presentation = view.presentation(rules.presentation)
        idle_s = 60 * online.abandon_after_min
        self.line = Line(online.max_sessions, idle_s)
        for session in store.sessions():  # so that after a restart newcomers do not take their seats
            recent = seconds_since(session.last_answer_at or session.started_at) < idle_s
            if session.browser and recent and not session.finished:
                self.line.seat(session.browser)

    def greet(self, browser: Principal, request: m.Greet) -> m.Greeting:
        link, participant = links.resolve(self._store, request.link, request.parameters)
        latest = self._rules.enrolment.latest_session(participant, pilot=link.terms.pilot)
        language = None
        if latest and latest.browser == browser.key:
            language = latest.person.language
        else:
            _check_usable(link)
        return m.Greeting(
            study=self._store.study_id,
            presentation=self._presentation,
            smallest_px=self._rules.design.settings.online.smallest_px,
            language=language,
        )

    def join(self, browser: Principal, request: m.Join) -> m.Standing | m.Page | m.Waiting:
        self._rules.check_study(request.study)
        with self._store.transaction():
            repeated = self._rules.reopened(browser, request)
            if repeated:
                return repeated
            link, participant = links.resolve(self._store, request.link, request.parameters)
            latest = self._rules.enrolment.latest_session(participant, pilot=link.terms.pilot)
            session: SessionRecord | m.Page | m.Waiting
            if latest and latest.browser == browser.key:
                session = self._come_back(browser, latest, link, request)
            else:
                session = self._arrive(browser, latest, link, participant, request)
            if not isinstance(session, SessionRecord):
                return session
            standing = self._rules.grant(browser, session, request.token)
        self.line.seat(browser.key)
        return standing

    def note_activity(self, principal: Principal, token: str) -> None:
        """Of a booth or browser that holds a session."""
        if principal.is_browser:
            self.line.seat(principal.key)
        else:
            self.line.note_booth(token)

    def note_leaving(self, principal: Principal, token: str) -> None:
        self.line.leave(principal.key if principal.is_browser else token)

    def completion(self, browser: Principal, session: SessionRecord) -> m.Completion:
        """For a session that is over."""
        self.line.leave(browser.key)
        (link,) = self._store.links(id=session.link)
        return m.Completion(code=link.terms.completion_code, redirect=links.redirect_for(link, session))

    def _come_back(
        self, browser: Principal, latest: SessionRecord, link: Link, request: m.Join
    ) -> SessionRecord | m.Waiting:
        """Its own session stays open to a browser, even once the link has closed or filled."""
        if len(self._store.holds(session=latest.id)) >= MAX_OPENINGS:
            raise _used()
        if not (request.new_visit and self._is_returning(latest)):
            return latest
        if link.closed:
            raise Refused("link_closed", "This link is closed.")
        return self._next_visit(browser, latest, link)

    def _arrive(
        self, browser: Principal, latest: SessionRecord | None, link: Link, participant: str, request: m.Join
    ) -> SessionRecord | m.Page | m.Waiting:
        _check_usable(link)
        # A link that was made later invites the person again: to their next visit, or to go on in another browser.
        invited = latest is not None and link.id > (latest.link or 0)
        if latest and invited and self._is_returning(latest):
            self._check_places(link)
            return self._next_visit(browser, latest, link)
        if latest and invited and link.panel is None and latest.online:
            self._store.move_to_browser(latest, browser.key)
            self._store.use_link(link)
            return self._store.sessions(id=latest.id)[0]
        if latest and link.panel is None:
            raise _used()
        return self._enrol(browser, link, participant, request, taken=latest is not None)

    def _enrol(
        self, browser: Principal, link: Link, participant: str, request: m.Join, *, taken: bool
    ) -> SessionRecord | m.Page | m.Waiting:
        newcomer = self._newcomer(link, participant)
        self._check_places(link)
        place = self.line.place(browser.key)
        if place:
            return m.Waiting(place=place)
        if taken:  # said only at the last step, so that nobody can try out a panel's IDs without enrolling under them
            page = self._rules.flow.entry(self._rules.flow.listed_language("", newcomer.about), request.replies)
            if isinstance(page, m.Page):
                return page
            raise _used()
        origin = Origin(link=link.id, browser=browser.key)
        try:
            session = self._rules.enrolment.enrol(newcomer, request.replies, pilot=link.terms.pilot, origin=origin)
        except Refused:  # as when they decline
            self.line.leave(browser.key)
            raise
        if isinstance(session, SessionRecord):
            self._store.use_link(link)
        return session

    def _next_visit(self, browser: Principal, latest: SessionRecord, link: Link) -> SessionRecord | m.Waiting:
        self._rules.visits.check_gap(latest)
        place = self.line.place(browser.key)
        if place:
            return m.Waiting(place=place)
        self._store.use_link(link)
        return self._rules.enrolment.next_visit(latest, Origin(link=link.id, browser=browser.key))

    def _newcomer(self, link: Link, participant: str) -> Newcomer:
        newcomer = self._rules.enrolment.newcomer(participant, pilot=link.terms.pilot, listed=link.panel is None)
        about = newcomer.about | link.terms.about
        if link.panel:
            about["panel"] = link.panel
        return replace(newcomer, about=about)

    def _is_returning(self, session: SessionRecord) -> bool:
        return self._rules.visits.standing(session).state == "returning"

    def _check_places(self, link: Link) -> None:
        if links.places_taken(self._store, link, self._online.abandon_after_min) >= link.terms.places:
            raise Refused("full", "All places in this study are taken.")


def _check_usable(link: Link) -> None:
    if link.panel is None and link.used:
        raise _used()
    if not links.is_open(link):
        raise Refused("link_closed", "This link is closed or has expired.")
