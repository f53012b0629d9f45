"""What goes wrong on a lab's own box: its card, its names and its files."""

import socket
import threading
from contextlib import closing

import pytest

from faceclient import Refused, Unreachable, connect
from facecommon.errors import FacelabError
from facecommon.keys import BoothKey
from faceserver.preparation import health
from faceserver.serving.addresses import booths_address, listening_address
from faceserver.serving.booths import Booths
from faceserver.study.moving import server_notice
from faceserver.stylegan import DeviceError, DeviceLost
from helpers import ServerProcess, answer_by_taste, eventually, stored
from lab import command

# A server whose card fails for good once a file named `broken` is in the study.
FAILING_CARD = """
import pathlib, sys
from faceserver.stylegan.generator import Generator
draw = Generator._face
def failing(*arguments):
    if pathlib.Path(sys.argv[1], "broken").exists():
        raise RuntimeError("CUDA error: an illegal memory access was encountered")
    return draw(*arguments)
Generator._face = failing
from faceserver.cli import main
main()
"""


def test_a_fatal_cuda_error_ends_the_server_and_the_booth_goes_on_with_the_next(make_study, serve):
    folder = make_study()
    with closing(ServerProcess(folder, ("-c", FAILING_CARD)).start()) as server, connect(server.address) as booth:
        session = booth.session("P01")
        answer_by_taste(next(session))
        (folder / "broken").touch()
        carrying_on = threading.Thread(target=lambda: [answer_by_taste(trial) for trial in session], daemon=True)
        carrying_on.start()
        assert server.process.wait(60) == 1
        serve(folder, server.port)
        carrying_on.join(60)
    assert [trial.fallback for trial in stored(folder, "P01")] == [False] * 6
    log = (folder / "server.log").read_text("utf-8")
    assert log.count("The GPU failed (CUDA error: an illegal memory access") == 1 and "Traceback" not in log


def test_a_card_that_hangs_counts_as_lost_and_a_slow_processor_does_not(monkeypatch):
    monkeypatch.setattr(health, "PATIENCE_S", -1.0)
    processor, card = health.Health(on_card=False), health.Health(on_card=True)
    card.check()
    with processor.drawing(), card.drawing():
        processor.check()
        with pytest.raises(DeviceLost, match="no face came back"):
            card.check()


def test_a_lack_of_memory_ends_the_server_only_if_it_lasts(monkeypatch):
    def fail():
        with pytest.raises(DeviceError), watch.drawing():
            raise RuntimeError("CUDA out of memory")

    monkeypatch.setattr(health, "PATIENCE_S", -1.0)
    watch = health.Health(on_card=False)
    fail()
    with watch.drawing():
        pass
    fail()
    watch.check()
    fail()
    with pytest.raises(DeviceLost, match="out of memory"):
        watch.check()


def test_a_name_that_only_this_machine_can_reach_is_refused(monkeypatch):
    hosts = {"gpu01": "127.0.1.1", "gpu02": "192.0.2.7", "localhost": "127.0.0.1"}
    monkeypatch.setattr(socket, "gethostbyname", lambda name: hosts.get(name, name))
    with pytest.raises(FacelabError, match=r"gpu01 stands for 127\.0\.1\.1.*--host 0\.0\.0\.0"):
        listening_address("gpu01")
    addresses = [listening_address(host) for host in ("gpu02", "localhost", "127.0.0.1", "0.0.0.0")]
    assert addresses == ["192.0.2.7", "127.0.0.1", "127.0.0.1", "0.0.0.0"]
    assert booths_address("gpu02", 5555) == "gpu02"
    assert booths_address("0.0.0.0", 6000) == f"{socket.gethostname()}:6000"


@pytest.mark.parametrize("content", [b"", b"\0\0\0", b"[]", b'{"name": null}'])
def test_a_booth_with_a_damaged_file_is_refused_and_no_other(make_study, serve, home, tmp_path, content):
    booths = Booths()
    for name in ("one", "two"):
        booths.add(name, tmp_path / name)
    (home / "server" / "booths" / f"{BoothKey.read(tmp_path / 'one').public_key}.json").write_bytes(content)
    address = serve(make_study()).address
    with pytest.raises(Refused, match="not admit"):
        connect(address, key=tmp_path / "one")
    with connect(address, key=tmp_path / "two") as booth:
        assert booth.welcome.booth == "two"
    assert [booth.name for booth in booths.enrolled()] == ["two"]
    booths.add("one", tmp_path / "again")


def test_the_local_key_is_made_anew_if_damaged_and_the_servers_own_never(home):
    first = Booths()
    first.local_key_path.write_bytes(b"")
    assert Booths().find(BoothKey.read(first.local_key_path).public_key).name == "local"
    (home / "server" / "server.key").write_bytes(b"")
    with pytest.raises(FacelabError, match=r"server\.key is damaged"):
        Booths()


def test_a_folder_that_is_moved_is_named_and_serves_again_once_it_is_back(make_study, serve, tmp_path):
    folder, elsewhere = make_study(), tmp_path / "elsewhere"
    with connect(serve(folder).address, patience=1.0) as booth:
        trial = next(booth.session("P01"))
        folder.rename(elsewhere)
        assert str(folder) in eventually(lambda: server_notice(elsewhere))
        assert "The study was moved" in command("status", elsewhere)
        with pytest.raises(Unreachable, match=r"was moved.*Move it back"):
            trial.answer("left", 1)
        elsewhere.rename(folder)
        trial.answer("left", 1)
    assert "was moved" not in command("status", folder)
    assert len(stored(folder, "P01")) == 1
