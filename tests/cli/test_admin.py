import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from faceclient import Refused, connect
from helpers import faceserver, rows, stored, take_part


def test_withdrawing_in_mid_session_leaves_no_byte_behind(make_study, spawn, tmp_path):
    folder = make_study()
    (folder / "participants.csv").write_text("ID,note\r\nKeep,stays\r\nMistyped9,\r\nZelda-77,secret remark\r\n")
    with connect(spawn(folder).address) as booth:
        take_part(booth, "Keep")
        session = booth.session("Mistyped9")
        first = next(session)
        first.answer("left", 1)
        pending = next(session)
        faceserver("rename", "mistyped9", "zelda-77", folder)
        (folder / "participants.csv").write_text("ID,note\r\nKeep,stays\r\nZelda-77,secret remark\r\n")
        point = stored(folder, "Zelda-77")[0].points[0].tobytes()
        faceserver("report", folder)
        faceserver("export", folder, "--out", tmp_path / "out")
        assert rows(tmp_path / "out" / "sessions.csv")[1]["renamed_from"].startswith("Mistyped9")

        faceserver("withdraw", "ZELDA-77", folder, input="n\n", ok=False)
        assert stored(folder, "Zelda-77")
        assert f"export {tmp_path / 'out'}" in faceserver("withdraw", "ZELDA-77", folder, "--yes")
        for trial in (pending, first):
            with pytest.raises(Refused, match="withdrawn"):
                trial.answer("left", 1)
        everything = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    assert point not in everything and not re.search(rb"(?i)zelda|mistyped9|secret remark", everything)
    assert (
        len(stored(folder, "Keep")) == 6 and (folder / "participants.csv").read_bytes() == b"ID,note\r\nKeep,stays\r\n"
    )
    assert "no participant" in faceserver("withdraw", "Zelda-77", folder, "--yes", ok=False)


def test_renaming_never_merges(make_study, serve):
    folder = make_study()
    with connect(serve(folder).address) as booth:
        take_part(booth, "A", 1)
        take_part(booth, "B", 2)
        assert "cannot be merged" in faceserver("rename", "A", "b", folder, ok=False)
        faceserver("rename", "B", "C", folder)
        assert next(booth.session("c", take_over=True)).position == 3


def test_a_backup_made_under_load_can_be_served_and_stops_booths_that_are_ahead(make_study, spawn, tmp_path):
    server = spawn(make_study('protocol = "paper"\ntrials = 1000'))
    with connect(server.address) as booth, ThreadPoolExecutor() as pool:
        session = booth.session("P01")
        next(session).answer("left", 1)
        backing_up = pool.submit(faceserver, "backup", server.folder, "--out", tmp_path / "backup")
        while not backing_up.done():
            next(session).answer("left", 1)
        backing_up.result()
        next(session).answer("left", 1)
        ahead, whole = next(session), stored(server.folder, "P01")
        server.kill()
        server.folder = tmp_path / "backup"
        server.start()
        with pytest.raises(Refused, match="older backup"):
            ahead.answer("left", 1)
        kept = stored(server.folder, "P01")
        assert 0 < len(kept) < len(whole)
        assert next(booth.session("P01", take_over=True)).left_point == tuple(whole[len(kept)].points[0])


def test_status_shows_progress_and_warning_signs(make_study, serve):
    folder = make_study("trials = 30")
    assert "not running" in faceserver("status", folder)
    address = serve(folder).address
    with connect(address) as one, connect(address) as two:
        careless = one.session("[bold]P1")
        take_part(two, "P2", 3)
        for _ in range(15):
            next(careless).answer("left", 0.1)
        output = faceserver("status", folder)
    assert "server is running" in output
    assert re.search(
        r"\[bold\]P1 +running +15/30 +local .*side bias \(left\); very fast answers; two live clients", output
    )
