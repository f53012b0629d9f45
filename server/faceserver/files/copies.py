"""The register of copies: where facelab has put whose data, so that a withdrawal can name every place.

It lies outside the database, since making a copy must not change a study, and twice: in the study's folder, which
travels with the study, and in FACELAB_HOME, which a read-only study and its restored backups can reach. It knows people
by their random `uid` alone.
"""

import hashlib
import json
import os
import sqlite3
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import filelock

from facecommon.files import home, make_private_folder, write_whole
from facecommon.names import as_file_name

REGISTER = ".copies"
UNREADABLE = (
    "the copies noted in"  # the kind that stands for a part of the register that is damaged or another account's
)


@dataclass(frozen=True)
class Source:
    """The part of one study that an output holds."""

    study: str  # its id
    people: Collection[str]  # their uids, those named as excluded too
    folder: Path | None = None  # the study's, if known


@dataclass(frozen=True)
class Copy:
    kind: str  # "report", "export", "backup", ...; "study" for a folder that the study itself has been seen in
    path: Path
    people: frozenset[str] = frozenset()
    noted_at: float = field(default_factory=time.time)  # where two registers differ, the later entry holds


def note_copy(source: Source, kind: str, path: Path) -> None:
    """Replaces what was noted of this kind at this path."""
    copy = Copy(kind, path.resolve(), frozenset(source.people))
    noted = False
    for register, base in _registers(source):
        with suppress(OSError):
            write_entry(register, copy, base)
            noted = True
    if not noted:
        print(f"Neither the study nor {home()} can be written, so `withdraw` will not list {path}.", file=sys.stderr)


def note_study(study: str, folder: Path) -> None:
    """Lets a restored backup and its original find each other."""
    register, copy = _home_register(study), Copy("study", folder.resolve())
    if not _entry_path(register, copy, None).exists():
        with suppress(OSError):
            write_entry(register, copy, None)


def forget_copy(source: Source, kind: str, path: Path) -> None:
    for register, base in _registers(source):
        with suppress(OSError):
            _entry_path(register, Copy(kind, path.resolve()), base).unlink()


def copies_of(study: str, folder: Path | None = None) -> list[Copy]:
    """From every register that can be reached, those of the study's other folders included."""
    found: dict[tuple[str, Path], Copy] = {}
    waiting = _registers(Source(study, (), folder))
    seen = {base for _, base in waiting}
    while waiting:
        for copy in _read_entries(*waiting.pop()):
            known = found.get((copy.kind, copy.path))
            if known is None or known.noted_at < copy.noted_at:
                found[copy.kind, copy.path] = copy
            if copy.kind in ("study", "backup") and copy.path not in seen:
                seen.add(copy.path)
                waiting.append((study_register(study, copy.path), copy.path))
    return sorted(found.values(), key=lambda copy: (copy.path, copy.kind))


def people_in(source: Source, kind: str, path: Path) -> frozenset[str]:
    for copy in copies_of(source.study, source.folder):
        if (copy.kind, copy.path) == (kind, path.resolve()):
            return copy.people
    return frozenset()


def study_register(study: str, folder: Path) -> Path:
    return folder / REGISTER / _name(study)


def write_entry(register: Path, copy: Copy, base: Path | None) -> None:
    make_private_folder(register.parent)
    make_private_folder(register)
    entry = vars(copy) | {"path": _stored_path(copy.path, base), "people": sorted(copy.people)}
    write_whole(_entry_path(register, copy, base), json.dumps(entry).encode(), private=True)


def _home_register(study: str) -> Path:
    return home() / "copies" / _name(study)


def _registers(source: Source) -> list[tuple[Path, Path | None]]:
    """Each register, with the folder that its relative paths start from."""
    registers: list[tuple[Path, Path | None]] = [(_home_register(source.study), None)]
    if source.folder:
        registers.append((study_register(source.study, source.folder), source.folder.resolve()))
    return registers


def _read_entries(register: Path, base: Path | None) -> list[Copy]:
    """What cannot be read is returned as such, so that a withdrawal does not pass it over."""
    try:
        paths = [path for path in register.iterdir() if path.suffix == ".json"]
    except PermissionError:
        return [Copy(UNREADABLE, register)]
    except OSError:
        return []
    copies = []
    for path in paths:
        try:
            entry = json.loads(path.read_bytes())
            entry.update(path=(base or Path()) / as_file_name(entry["path"]), people=frozenset(entry["people"]))
            copies.append(Copy(**entry))
        except FileNotFoundError:
            continue  # its command has just finished
        except OSError, ValueError, KeyError, TypeError, AttributeError:
            copies.append(Copy(UNREADABLE, path))
    return copies


def _stored_path(path: Path, base: Path | None) -> str:
    """What lies inside the study's folder moves with it."""
    if base and path.is_relative_to(base):
        return path.relative_to(base).as_posix()
    return str(path)


def _entry_path(register: Path, copy: Copy, base: Path | None) -> Path:
    return register / (_name(f"{copy.kind} {_stored_path(copy.path, base)}") + ".json")


def _name(text: str) -> str:
    """Safe as a file name, even if the text comes from a user's table."""
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:24]


@contextmanager
def copying(folder: Path) -> Iterator[None]:
    """Held from reading a study until the copy is in place. Any number may run, but none beside a withdrawal."""
    with ExitStack() as stack:
        for lock in _locks(folder, stack):
            stack.enter_context(lock.read_lock())
        yield


@contextmanager
def no_copying(folder: Path) -> Iterator[None]:
    """Waits for the copies that are being made, and holds back new ones."""
    with ExitStack() as stack:
        for lock in _locks(folder, stack):
            try:
                stack.enter_context(lock.write_lock(timeout=1))
            except filelock.Timeout:
                print("Waiting for a report, export or backup of this study to finish.", file=sys.stderr, flush=True)
                stack.enter_context(lock.write_lock())
        yield


def _locks(folder: Path, stack: ExitStack) -> list[filelock.ReadWriteLock]:
    """One in the study, for all accounts, and one at home, for a study that cannot be written."""
    locks = []
    for path in (folder / REGISTER / "lock", home() / "copies" / f"{_name(str(folder.resolve()))}.lock"):
        with suppress(OSError, sqlite3.OperationalError):
            make_private_folder(path.parent)
            locks.append(stack.enter_context(closing(filelock.ReadWriteLock(path, is_singleton=False))))
    return locks
