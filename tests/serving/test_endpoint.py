"""What the server does with booths that it should not trust, and with messages that make no sense."""

import msgpack
import pytest
import zmq

from faceclient import Refused, connect
from facecommon import messages as m
from facecommon import wire
from facecommon.keys import BoothKey, local_key_path
from faceserver.serving import limits
from faceserver.serving.booths import Booths
from helpers import faceclient, faceserver, stored, take_part


@pytest.fixture
def raw():
    """A bare socket with the local key."""
    context = zmq.Context()

    def open_socket(address, curve=True):
        socket, key = context.socket(zmq.DEALER), BoothKey.read(local_key_path())
        if curve:
            socket.curve_publickey, socket.curve_secretkey = (
                bytes.fromhex(key.public_key),
                bytes.fromhex(key.secret_key),
            )
            socket.curve_serverkey = bytes.fromhex(key.server_key)
        socket.rcvtimeo = 10_000
        socket.connect(f"tcp://{address}")
        return socket

    yield open_socket
    context.destroy(0)


def exchange(socket, *frames):
    socket.send_multipart(frames)
    return msgpack.unpackb(socket.recv_multipart()[0])


def test_bad_messages_are_refused_store_nothing_and_stop_nobody(make_study, serve, raw):
    folder = make_study()
    address = serve(folder).address
    socket = raw(address)
    claim = {"study": exchange(socket, wire.encode(1, m.Hello()))["study"], "token": "t" * 16}
    exchange(socket, wire.encode(1, m.Open(participant="P01", pilot=False, take_over=False, **claim)))
    faces = exchange(socket, wire.encode(1, m.Next(position=1, **claim)))["faces_id"]
    good = {
        "v": wire.VERSION,
        "id": 9,
        "type": "answer",
        "position": 1,
        "faces_id": faces,
        "response": [0],
        "rt_s": 1.0,
    }
    good |= claim
    changes = [
        ("wrong_version", {"v": 1}),
        ("malformed", {"type": "shutdown"}),
        ("malformed", {"response": "left"}),
        ("malformed", {"response": [2]}),
        ("malformed", {"response": [0, 1]}),
        ("malformed", {"response": []}),
        ("malformed", {"rt_s": float("nan")}),
        ("malformed", {"rt_s": None}),
        ("conflict", {"faces_id": "another"}),
        ("server_behind", {"position": 2}),
        ("server_behind", {"token": "u" * 16}),
        ("other_study", {"study": "another"}),
    ]
    for code, change in changes:
        reply = exchange(socket, msgpack.packb(good | change))
        assert (reply["id"], reply["code"]) == (9, code)
    assert exchange(socket, b"\xc1 not msgpack")["code"] == "malformed"
    assert exchange(socket, bytes(2_000_000))["code"] == "too_large"
    assert exchange(socket, msgpack.packb(good), b"more")["code"] == "too_large"
    assert not stored(folder, "P01")

    assert [exchange(socket, msgpack.packb(good))["type"] for _ in range(2)] == ["done", "done"]
    assert exchange(socket, wire.encode(1, m.Next(position=1, **claim)))["code"] == "stale"
    assert len(stored(folder, "P01")) == 1
    with connect(address) as booth:
        assert len(take_part(booth, "P02")) == 6


def test_there_is_no_plaintext_mode(make_study, serve, raw):
    socket = raw(serve(make_study()).address, curve=False)
    socket.send(wire.encode(1, m.Hello()))
    assert not socket.poll(500)


def test_a_booth_over_its_rate_is_slowed_and_loses_nothing(make_study, serve, raw, monkeypatch):
    monkeypatch.setattr(limits, "BOOTH_REQUESTS_PER_SECOND", 8)
    address = serve(make_study()).address
    socket = raw(address)
    assert "busy" in [exchange(socket, wire.encode(1, m.Hello())).get("code") for _ in range(30)]
    with connect(address) as booth:
        assert len(take_part(booth, "P01")) == 6


def test_enrolling_and_revoking(make_study, serve, tmp_path):
    folder, key = make_study(), tmp_path / "booth.key"
    address, elsewhere = serve(folder).address, {"FACELAB_HOME": str(tmp_path / "booth")}
    assert "not enrolled" in faceclient("--server", address, ok=False, env=elsewhere)
    faceserver("booth", "add", "ブース1", "--out", key)
    assert key.stat().st_mode & 0o077 == 0
    assert "is taken" in faceserver("booth", "add", "ブース１", "--out", tmp_path / "other", ok=False)
    assert faceserver("booth", "list").split() == ["ブース1"]
    faceclient("--enrol", key, env=elsewhere)

    with connect(address, key=tmp_path / "booth" / "booth.key") as booth:
        trial = next(booth.session("P01"))
        faceserver("booth", "revoke", "ブース1")
        with pytest.raises(Refused, match="revoked"):
            trial.answer("left", 1)
    assert not stored(folder, "P01")
    assert "not enrolled or was revoked" in faceclient("--server", address, ok=False, env=elsewhere, timeout=15)


def test_a_key_for_another_server_is_named_and_the_local_key_still_works(make_study, serve, home, tmp_path):
    address = serve(make_study()).address
    Booths(tmp_path / "another").add("booth", home / "booth.key")
    with pytest.raises(Refused, match="key is for another one"):
        connect(address, key=home / "booth.key", timeout=1.5)
    with connect(address) as booth:
        assert booth.welcome.booth == "local"
