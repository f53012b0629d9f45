"""The one service behind every transport: a principal and a request go in, and an outcome comes back when it is ready.

A single thread handles all requests, and only it touches the store. It never waits for a picture.
"""

import itertools
import queue
import sqlite3
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field

import structlog

from facecommon import messages as m
from facecommon.messages import Refused
from faceserver.preparation.jobs import Job
from faceserver.preparation.lookahead import LookAhead
from faceserver.preparation.stages import Prepared
from faceserver.serving.limits import RateLimits
from faceserver.serving.online import view
from faceserver.serving.online.entrance import Entrance
from faceserver.serving.principal import Principal
from faceserver.serving.rules import Rules, Turn

MAX_QUEUED_REQUESTS = 4096
MAX_QUEUED_WITH_BROWSERS = 1024  # browsers are refused sooner, so that a crowd cannot shut booths out
log = structlog.get_logger()


@dataclass(frozen=True)
class Outcome:
    reply: m.Reply
    images: Sequence[bytes] = ()


@dataclass(frozen=True)
class _Call:
    principal: Principal
    request: m.Request
    future: Future[Outcome] = field(default_factory=Future)


class Service:
    def __init__(
        self,
        rules: Rules,
        look_ahead: LookAhead,
        is_enrolled: Callable[[Principal], bool],
        problem: Callable[[], str | None],
        entrance: Entrance,
    ) -> None:
        """`problem` says why nothing can be served at the moment, if that is so."""
        self._rules, self._look_ahead, self._entrance = rules, look_ahead, entrance
        self._is_enrolled, self._problem = is_enrolled, problem
        self._rate_limits = RateLimits()
        self._arrivals = itertools.count()
        self._inbox: queue.PriorityQueue[tuple[bool, int, _Call | None]] = queue.PriorityQueue()
        self._waiting: list[tuple[_Call, Job[Prepared]]] = []
        self._open = True
        self._thread = threading.Thread(target=self._run, name="service")
        self._thread.start()

    def submit(self, principal: Principal, request: m.Request) -> Future[Outcome]:
        """Safe from any thread. A refusal is an outcome too. Cancel the future to stop waiting."""
        call = _Call(principal, request)
        try:
            known = self._entrance.line.knows(principal.key)
            self._rate_limits.count(principal, stranger=not known)
            if self._inbox.qsize() >= (MAX_QUEUED_WITH_BROWSERS if principal.is_browser else MAX_QUEUED_REQUESTS):
                raise Refused("busy", "The server has too many requests waiting.")
        except Refused as refusal:
            self._finish(call, refusal.reply)
        else:
            self._inbox.put((principal.is_browser, next(self._arrivals), call))  # booths sort first
        return call.future

    def close(self) -> None:
        self._open = False
        self._wake()
        self._thread.join()

    def _wake(self) -> None:
        self._inbox.put((False, next(self._arrivals), None))

    def _run(self) -> None:
        while self._open:
            _, _, call = self._inbox.get()
            if call:
                self._handle(call)
            # A request whose faces are ready is handled again from the start, so that every rule is checked anew.
            waiting, self._waiting = self._waiting, []
            for call, job in waiting:
                if job.done:
                    self._handle(call)
                elif not call.future.cancelled():
                    self._waiting.append((call, job))

    def _handle(self, call: _Call) -> None:
        if call.future.cancelled():
            return
        try:
            self._check(call)
            reply = self._route(call)
        except Refused as refusal:
            reply = refusal.reply
            if not call.principal.is_browser:  # or anyone could fill the log. A code names nobody; a message may.
                log.warning("refused", booth=call.principal.name, request=call.request.type, code=refusal.code)
        except sqlite3.Error as error:
            log.error("the database failed; nothing was acknowledged", error=str(error))
            reply = m.Refusal(code="unavailable", message=f"The server cannot store anything now: {error}.")
        except Exception:
            log.exception("request failed", type=call.request.type)
            reply = m.Refusal(code="unavailable", message="The server failed on this request. See its log.")
        if reply:
            self._finish(call, reply)

    def _finish(self, call: _Call, reply: m.Reply, images: Sequence[bytes] = ()) -> None:
        if call.principal.is_browser:
            reply = view.for_browser(reply, self._rules.presentation)
        with suppress(InvalidStateError):  # the caller has stopped waiting
            call.future.set_result(Outcome(reply, images))

    def _check(self, call: _Call) -> None:
        principal, request = call.principal, call.request
        if not isinstance(request, m.BrowserRequest if principal.is_browser else m.BoothRequest):
            raise Refused("malformed", f"`{request.type}` is not a request of this kind of booth.")
        if not principal.is_browser and not self._is_enrolled(principal):
            message = "This booth's key has been revoked. Enrol it again with a file from `faceserver booth add`."
            raise Refused("not_enrolled", message)
        problem = self._problem()
        if problem:
            raise Refused("unavailable", problem)

    def _route(self, call: _Call) -> m.Reply | None:
        """None where the reply has images: that is sent apart, now or later."""
        principal, request = call.principal, call.request
        match request:
            case m.Hello():
                return self._rules.hello(principal)
            case m.LookUp():
                return self._rules.look_up(request)
            case m.Open():
                return self._rules.open(principal, request)
            case m.Greet():
                return self._entrance.greet(principal, request)
            case m.Join():
                return self._entrance.join(principal, request)
            case m.Ping():
                self._entrance.line.keep(principal.key)
                return m.Done()
            case m.Next():
                return self._next(call, request)
            case m.Answer():
                return self._rules.answer(principal, request)
            case m.PageReply():
                return self._rules.page_reply(principal, request)
            case m.Leave():
                session = self._rules.leave(principal, request)
                if session is not None:
                    self._look_ahead.forget(session)
                    self._entrance.note_leaving(principal, request.token)
                return m.Done()
            case m.Sample():
                prepared = self._await(call, self._look_ahead.sample())
                if prepared:
                    self._finish(call, m.Done(), prepared.images)
                return None

    def _next(self, call: _Call, request: m.Next) -> m.Reply | None:
        principal = call.principal
        turn = self._rules.turn(principal, request)
        self._entrance.note_activity(principal, request.token)
        if isinstance(turn, m.Done) and principal.is_browser:
            session, _ = self._rules.held(principal, request)
            self._look_ahead.forget(session.id)
            return self._entrance.completion(principal, session)
        if not isinstance(turn, Turn):
            return turn
        prepared = self._await(call, self._look_ahead.current(turn.session, turn.slot))
        if prepared:
            self._finish(call, self._rules.commit(turn, prepared.trial), prepared.images)
            self._look_ahead.anticipate(turn.session, turn.slot, prepared.trial)
        return None

    def _await(self, call: _Call, job: Job[Prepared]) -> Prepared | None:
        """The job's result; or None, and the call comes round again once the job is done."""
        job.on_done = self._wake  # before looking, so that its end cannot slip between the two
        if job.error:
            job.reported = True
            raise Refused("unavailable", f"The server cannot draw faces now: {job.error!s:.200}")
        result = job.result
        if result is None:
            self._waiting.append((call, job))
        return result
