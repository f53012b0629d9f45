"""One HTTP request: a file of the page, or messages for the service. docs/online.md describes the exchange."""

import asyncio
import json
import re
from collections.abc import Mapping
from http import HTTPStatus

import structlog
from aiohttp import web
from pydantic_core import from_json

from facecommon import messages as m
from facecommon import wire
from facecommon.messages import Refused
from faceserver.serving.principal import Principal
from faceserver.serving.service import Outcome, Service
from faceserver.web.files import File

MAX_BODY_BYTES = 8192
MAX_MESSAGES = 2  # an answer, and the request for what follows it
BODY_TIMEOUT_S = 10
SERVICE_TIMEOUT_S = 30
REFUSAL_DELAY_S = 0.25  # so that a client which ignores refusals cannot keep the processor from the booths

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",  # with the next, this also gives the page the finest clock
    "Cross-Origin-Embedder-Policy": "require-corp",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",  # the page's address holds the link and the ID
    "X-Content-Type-Options": "nosniff",
    "Server": "facelab",
}
_AUTHORIZATION = re.compile("Bearer ([0-9a-f]{64})")
_STATUSES: dict[m.Code, HTTPStatus] = {
    "malformed": HTTPStatus.BAD_REQUEST,
    "too_large": HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    "busy": HTTPStatus.TOO_MANY_REQUESTS,
    "unavailable": HTTPStatus.SERVICE_UNAVAILABLE,
}
log = structlog.get_logger()


class Handler:
    def __init__(self, service: Service, files: Mapping[str, File]) -> None:
        self._service, self._files = service, files

    async def __call__(self, request: web.BaseRequest) -> web.Response:
        if request.method == "POST" and request.path == "/api":
            return await self._api(request)
        file = self._files.get(request.path)
        if file is None or request.method not in ("GET", "HEAD"):
            await asyncio.sleep(REFUSAL_DELAY_S)
            return web.Response(status=HTTPStatus.NOT_FOUND, text="There is no such page.\n", headers=HEADERS)
        return web.Response(body=file.content, content_type=file.content_type, charset="utf-8", headers=HEADERS)

    async def _api(self, request: web.BaseRequest) -> web.Response:
        try:
            body = await _body(request)
            outcome = await self._carry_out(_principal(request), _messages(body))
        except Refused as refusal:
            outcome = Outcome(refusal.reply)
        except Exception as error:
            log.error("a browser's request failed", error=type(error).__name__)  # its text could quote the request
            outcome = Outcome(m.Refusal(code="unavailable", message="The server failed on this request."))

        status = HTTPStatus.OK
        if isinstance(outcome.reply, m.Refusal):
            status = _STATUSES.get(outcome.reply.code, HTTPStatus.FORBIDDEN)
            await asyncio.sleep(REFUSAL_DELAY_S)
        return web.Response(status=status, body=_packed(outcome), headers=HEADERS)

    async def _carry_out(self, principal: Principal, messages: list[m.Request]) -> Outcome:
        """The outcome of the last message, or of the first that is refused."""
        try:
            async with asyncio.timeout(SERVICE_TIMEOUT_S):
                for message in messages:
                    outcome = await asyncio.wrap_future(self._service.submit(principal, message))
                    if isinstance(outcome.reply, m.Refusal):
                        break
        except TimeoutError:
            raise Refused("unavailable", "The server is taking too long. Send the request again.") from None
        return outcome


def _principal(request: web.BaseRequest) -> Principal:
    found = _AUTHORIZATION.fullmatch(request.headers.get("Authorization", ""))
    if found is None:
        raise Refused("not_yours", "A request needs the header `Authorization: Bearer` with a secret of 64 hex digits.")
    return Principal.browser(found[1])


async def _body(request: web.BaseRequest) -> bytes:
    too_large = Refused("too_large", f"A request can have at most {MAX_BODY_BYTES} bytes.")
    if (request.content_length or 0) > MAX_BODY_BYTES:
        raise too_large
    body = b""
    try:
        async with asyncio.timeout(BODY_TIMEOUT_S):
            async for chunk in request.content.iter_chunked(MAX_BODY_BYTES):
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise too_large
    except TimeoutError, ConnectionError, web.RequestPayloadError:
        raise Refused("unavailable", "The request did not arrive whole. Send it again.") from None
    return body


def _messages(body: bytes) -> list[m.Request]:
    try:
        items = from_json(body, allow_inf_nan=False, cache_strings=False)
    except ValueError:
        items = None
    if not isinstance(items, list) or not 1 <= len(items) <= MAX_MESSAGES:
        raise Refused("malformed", f"The body must be a JSON list of 1 to {MAX_MESSAGES} messages.")
    if not all(isinstance(item, dict) for item in items):
        raise Refused("malformed", "Each message must be a JSON object.")
    # The page comes from this server, so it needs no version of its own.
    return [wire.validate(item, wire.BROWSER_REQUESTS) for item in items]


def _packed(outcome: Outcome) -> bytes:
    """A line of JSON, then the images: one response, so that a trial costs one round trip."""
    head = {"reply": outcome.reply.model_dump(), "image_bytes": [len(image) for image in outcome.images]}
    return b"".join([json.dumps(head, ensure_ascii=False).encode(), b"\n", *outcome.images])
