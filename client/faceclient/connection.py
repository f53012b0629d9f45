"""Requests over ZeroMQ, sent again until they are answered."""

import itertools
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from urllib.parse import urlsplit

import zmq
from zmq.utils.monitor import recv_monitor_message

from facecommon import messages as m
from facecommon import wire
from facecommon.errors import FacelabError
from facecommon.keys import BoothKey
from facecommon.messages import Refused

POLL_MS = 100
WINDOW_POLL_MS = 10  # with a callback, which may have a window to keep alive
FIRST_RESEND_S, LAST_RESEND_S = 2.0, 10.0
RETRY_S = 0.5
FAILURES_BEFORE_WRONG_KEY = 3
ENROL_ADVICE = "On the server run `faceserver booth add NAME`, bring the file here and run `faceclient --enrol FILE`."

_EVENTS = zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL


class Unreachable(FacelabError):
    """No reply came in time. The request may or may not have been carried out; repeating it is safe."""


class Connection:
    def __init__(self, server: str, keys: Sequence[BoothKey]) -> None:
        """Tries `keys` in turn until one is for this server."""
        self.address = _address(server)
        self.on_wait: Callable[[float], None] | None = None
        self.trouble: str | None = None  # why the server has put off the current request, if it has said
        self._keys = list(keys)
        # A tunnel or Docker's proxy with no server behind it fails handshakes just as a wrong key does.
        # So a key that has worked once is never doubted again.
        self._known = self._wrong_key = False
        self._ids = itertools.count(1)
        self._context = zmq.Context()
        self._context.linger = 0
        self._open()

    def _open(self) -> None:
        key, self._failures = self._keys[0], 0
        self._socket = socket = self._context.socket(zmq.DEALER)
        socket.curve_publickey, socket.curve_secretkey = bytes.fromhex(key.public_key), bytes.fromhex(key.secret_key)
        socket.curve_serverkey = bytes.fromhex(key.server_key)
        socket.immediate = True  # or requests would pile up during an outage and arrive after it
        socket.heartbeat_ivl, socket.heartbeat_timeout = 2_000, 10_000
        socket.connect_timeout, socket.reconnect_ivl = 2_000, 150
        self._monitor = socket.get_monitor_socket(_EVENTS)
        self._poller = zmq.Poller()
        self._poller.register(socket, zmq.POLLIN)
        self._poller.register(self._monitor, zmq.POLLIN)
        try:
            socket.connect(f"tcp://{self.address}")
        except zmq.ZMQError:
            self.close()
            raise FacelabError(f"{self.address} is not a server address. Give HOST or HOST:PORT.") from None

    def close(self) -> None:
        self._context.destroy()

    def request(self, request: m.Request, patience: float = math.inf) -> tuple[m.Reply, list[bytes]]:
        """The reply and its image frames. Raises `Refused`, or `Unreachable` after `patience` seconds."""
        request_id, start = next(self._ids), time.monotonic()
        frame, due, pause = wire.encode(request_id, request), start, FIRST_RESEND_S
        self.trouble = None
        while True:
            if time.monotonic() >= due and self._send(frame):
                due, pause = time.monotonic() + pause, min(2 * pause, LAST_RESEND_S)
            ready = dict(self._poller.poll(WINDOW_POLL_MS if self.on_wait else POLL_MS))
            received = self._receive(request_id) if self._socket in ready else None
            if received:
                reply = received[0]
                if not isinstance(reply, m.Refusal):
                    return received
                if reply.code not in m.RETRY_CODES:
                    raise Refused(reply.code, reply.message)
                due, self.trouble = time.monotonic() + RETRY_S, reply.message
            if self._monitor in ready and self._reconnected():
                due = start
            waited = time.monotonic() - start
            if waited > patience:
                raise self._gave_up()
            if self.on_wait:
                self.on_wait(waited)

    def _send(self, frame: bytes) -> bool:
        try:
            self._socket.send(frame, zmq.NOBLOCK)
        except zmq.Again:  # not connected
            return False
        return True

    def _receive(self, request_id: int) -> tuple[m.Reply, list[bytes]] | None:
        """None for the reply to an earlier request that was sent twice."""
        head, *images = self._socket.recv_multipart()
        reply_id, fields = wire.unwrap(head)
        if reply_id != request_id:
            return None
        return wire.parse(fields, wire.REPLIES), images

    def _gave_up(self) -> FacelabError:
        if self._wrong_key and not self._known:
            message = f"This booth is not enrolled with the server at {self.address}: its key is for another one."
            return Refused("not_enrolled", f"{message} {ENROL_ADVICE}")
        return Unreachable(
            self.trouble
            or f"No faceserver answers at {self.address}. Check that it is running, that the name and port are right, "
            "and that no firewall is in the way."
        )

    def _reconnected(self) -> bool:
        reconnected = False
        while self._monitor.poll(0):
            event = recv_monitor_message(self._monitor)["event"]
            if event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
                message = (
                    f"The server at {self.address} does not admit this booth: its key is not enrolled or was revoked."
                )
                raise Refused("not_enrolled", f"{message} {ENROL_ADVICE}")
            reconnected = event == zmq.EVENT_HANDSHAKE_SUCCEEDED
            self._failures = 0 if reconnected else self._failures + 1
        self._known = self._known or reconnected
        if self._failures >= FAILURES_BEFORE_WRONG_KEY and not self._known:
            self._socket.close()
            self._monitor.close()
            self._keys.append(self._keys.pop(0))
            self._wrong_key = True
            self._open()
        return reconnected


def _address(server: str) -> str:
    with suppress(ValueError):
        parts = urlsplit("//" + server.strip().removeprefix("tcp://"))
        if parts.hostname and not parts.path:
            return f"{parts.hostname}:{parts.port or wire.DEFAULT_PORT}"
    raise FacelabError(f"{server} is not a server address. Give HOST or HOST:PORT.")
