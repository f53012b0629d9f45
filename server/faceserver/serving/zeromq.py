"""The ZeroMQ door to the service: CURVE keys and frames. The rules, limits on rate and waiting are the service's."""

import queue
import socket
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial

import structlog
import zmq

from facecommon import wire
from facecommon.errors import FacelabError
from facecommon.messages import Refused
from faceserver.serving.addresses import listening_address
from faceserver.serving.booths import Booths
from faceserver.serving.principal import Principal
from faceserver.serving.service import Outcome, Service

MAX_FRAME_BYTES = 16 << 20  # ZeroMQ hangs up past this; smaller oversized requests are told why
TICK_S = 0.25
log = structlog.get_logger()


class Endpoint:
    def __init__(self, booths: Booths, host: str, port: int) -> None:
        address = listening_address(host)
        self._booths = booths
        self._context = zmq.Context()
        self._context.linger = 200
        self._gate = self._context.socket(zmq.REP)
        self._gate.bind("inproc://zeromq.zap.01")
        self._router = router = self._context.socket(zmq.ROUTER)
        router.curve_server = True
        router.curve_secretkey = bytes.fromhex(booths.secret_key)
        router.zap_domain = b"facelab"
        router.zap_enforce_domain = True  # without it, CURVE admits anyone whenever the gate is not there
        router.maxmsgsize = MAX_FRAME_BYTES
        router.rcvhwm = router.sndhwm = 16
        router.heartbeat_ivl, router.heartbeat_timeout = 5_000, 30_000
        self._alarm, self._bell = socket.socketpair()
        self._bell.setblocking(False)
        self._principals: dict[str, Principal] = {}  # by key, as of its latest handshake
        self._pending: dict[bytes, Future[Outcome]] = {}  # each connection's latest request
        self._finished: queue.SimpleQueue[tuple[bytes, int, Future[Outcome]]] = queue.SimpleQueue()
        self._running = True
        try:
            router.bind(f"tcp://{address}:{port}")
        except zmq.ZMQError as error:
            self.close()
            raise FacelabError(
                f"Cannot listen on {host}:{port}: {error.strerror}. Try another --host or --port."
            ) from None
        self.port = int(router.getsockopt_string(zmq.LAST_ENDPOINT).rpartition(":")[2])

    def _wake(self) -> None:
        """Safe from any thread and from a signal handler."""
        with suppress(OSError):
            self._bell.send(b".")

    def stop(self) -> None:
        self._running = False
        self._wake()

    def close(self) -> None:
        self._context.destroy()
        self._alarm.close()
        self._bell.close()

    def serve(self, service: Service, carry_on: Callable[[], bool]) -> None:
        """Until `stop`, or until `carry_on`, which is asked a few times a second, says no."""
        next_tick = time.monotonic() + TICK_S
        poller = zmq.Poller()
        for source in (self._gate, self._router, self._alarm.fileno()):
            poller.register(source, zmq.POLLIN)
        while self._running:
            if time.monotonic() >= next_tick:
                next_tick = time.monotonic() + TICK_S
                if not carry_on():
                    return
            ready = dict(poller.poll(int(1000 * TICK_S)))
            if self._gate in ready:
                self._authenticate()
            if self._router in ready:
                self._receive(service)
            if self._alarm.fileno() in ready:
                self._alarm.recv(4096)
                self._send_finished()

    def _authenticate(self) -> None:
        """Answers one ZAP request (ZeroMQ RFC 27). The key becomes the User-Id of all that the booth sends."""
        version, request_id, _, address, _, _, key = self._gate.recv_multipart()
        booth = self._booths.find(key.hex())
        if booth:
            self._principals[booth.key] = booth
        else:
            log.warning("refused a booth that is not enrolled", address=address.decode())
        self._gate.send_multipart([version, request_id, b"200" if booth else b"400", b"", key.hex().encode(), b""])

    def _receive(self, service: Service) -> None:
        sender, frame, *extra = self._router.recv_multipart(copy=False)
        route, request_id = sender.bytes, 0
        try:
            if extra or len(frame) > wire.MAX_REQUEST_BYTES:
                raise Refused("too_large", f"A request is one frame of at most {wire.MAX_REQUEST_BYTES} bytes.")
            request_id, fields = wire.unwrap(frame.bytes)
            request = wire.parse(fields, wire.BOOTH_REQUESTS)
        except Refused as refusal:
            self._send(route, request_id, Outcome(refusal.reply))
            return
        if route in self._pending:  # a booth that asks again no longer waits for the earlier reply
            self._pending[route].cancel()
        future = service.submit(self._principals[str(frame["User-Id"])], request)
        self._pending[route] = future
        future.add_done_callback(partial(self._note_finished, route, request_id))

    def _note_finished(self, route: bytes, request_id: int, future: Future[Outcome]) -> None:
        """Runs on the service's thread, and only this one may touch the socket."""
        self._finished.put((route, request_id, future))
        self._wake()

    def _send_finished(self) -> None:
        while not self._finished.empty():
            route, request_id, future = self._finished.get()
            if self._pending.get(route) is future:
                del self._pending[route]
            if not future.cancelled():
                self._send(route, request_id, future.result())

    def _send(self, route: bytes, request_id: int, outcome: Outcome) -> None:
        self._router.send_multipart([route, wire.encode(request_id, outcome.reply), *outcome.images], copy=False)
