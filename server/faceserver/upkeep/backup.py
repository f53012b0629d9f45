"""A copy of a study that can be served as it is, made also while the server runs."""

import stat
from contextlib import suppress
from pathlib import Path

from facecommon.errors import FacelabError
from facecommon.files import PRIVATE_FILE, make_private_folder, write_whole
from faceserver.files.copies import (
    UNREADABLE,
    Copy,
    Source,
    copies_of,
    copying,
    note_copy,
    note_study,
    study_register,
    write_entry,
)
from faceserver.files.marks import occupied
from faceserver.files.scratch import UNFINISHED, scratch_folder
from faceserver.settings.design import Design
from faceserver.storage.database import read_bytes, read_store
from faceserver.study.folder import Study
from faceserver.study.generators import FFHQ, locate_generator
from faceserver.study.roster import meant_as_roster
from faceserver.upkeep.studyfile import edits, named_files, with_paths, write_stored_settings

EDITED_STUDY_FILE = "study.edited.toml"
LINKED = "linked"  # for files that lie outside the study's folder


def backup(study: Study, out: Path) -> list[str]:
    """It appears whole or not at all. Returns what the researcher should know about it.

    The answers are copied even if the backup cannot be served, which is then an error.
    """
    if occupied(out):
        raise FacelabError(f"{out} already exists. A backup never overwrites anything.")
    out.parent.mkdir(parents=True, exist_ok=True)
    with copying(study.folder):
        if not study.store_path.exists():
            with suppress(OSError, FacelabError), study.store():  # gives the study the id that copies are noted under
                pass
        source = _everyone_in(study.store_path, study.folder)
        with scratch_folder(out.parent, [source]) as scratch:
            copy = Study(scratch / "study")
            make_private_folder(copy.folder)
            if study.store_path.exists():
                write_whole(copy.store_path, read_bytes(study.store_path), private=True)
            notes = _copy_files(study, copy)
            obstacle = _obstacle(copy)
            source = _everyone_in(copy.store_path, study.folder)
            note_study(source.study, study.folder)
            note_copy(source, "backup", out)
            _copy_register(source, copy)
            copy.folder.rename(out)
    if obstacle:
        obstacle = obstacle.replace(str(copy.folder), str(out))
        raise FacelabError(f"The answers were copied to {out}, but neither it nor the study can be served. {obstacle}")
    return notes


def _everyone_in(database: Path, folder: Path) -> Source:
    with read_store(database) as store:
        return Source(store.study_id, [person.uid for person in store.people()], folder)


def _designs(copy: Study) -> tuple[Design | None, Design | None]:
    """The frozen design and the latest."""
    with read_store(copy.store_path) as store:
        designs, frozen = store.designs(), store.frozen_design()
    return designs.get(frozen or 0), designs.get(max(designs, default=0))


def _copy_files(study: Study, copy: Study) -> list[str]:
    for path in (study.settings_path, study.space_path, *meant_as_roster(study.folder)):
        _copy_file(path, copy.folder / path.name)

    notes = []
    frozen, latest = _designs(copy)
    design = frozen or latest
    if design and not _fits(Study(study.folder), frozen):
        copy.settings_path.rename(copy.folder / EDITED_STUDY_FILE)
        write_stored_settings(design, Study(study.folder), copy)
        notes.append(
            "The server would now refuse study.toml or a file that it names. "
            "The backup has the settings that sessions ran with, "
            f"and your version as {EDITED_STUDY_FILE}."
        )
    with suppress(FacelabError):  # `_obstacle` names it
        _copy_named_files(study, copy)
    return notes


def _fits(study: Study, frozen: Design | None) -> bool:
    try:
        _check_settings(study, frozen)
    except FacelabError, OSError:
        return False
    return True


def _copy_named_files(study: Study, copy: Study) -> None:
    """Wherever they lie, since a backup must outlast the machine."""
    moved = {}
    for setting, written in named_files(Study(copy.folder).settings).items():
        path = Path(written).expanduser()
        inside = path
        if path.is_absolute() or ".." in path.parts:
            inside = Path(LINKED, setting, path.name)
            moved[setting] = inside.as_posix()
        _copy_file(study.folder / path, copy.folder / inside)
    if moved:
        write_whole(copy.settings_path, with_paths(copy.settings_path, moved), private=True)


def _copy_file(path: Path, target: Path) -> None:
    if path.is_file() and not target.exists():
        make_private_folder(target.parent)
        write_whole(target, path.read_bytes(), private=True)
        with suppress(OSError):  # memory sticks have no modes
            target.chmod(path.stat().st_mode & PRIVATE_FILE | stat.S_IRUSR)


def _copy_register(source: Source, copy: Study) -> None:
    """So that the backup knows the original's copies on another machine too."""
    assert source.folder
    register = study_register(source.study, copy.folder)
    for known in [*copies_of(source.study, source.folder), Copy("study", source.folder.resolve())]:
        if known.kind not in (UNFINISHED, UNREADABLE):
            write_entry(register, known, None)


def _obstacle(copy: Study) -> str | None:
    """What would stop a server on this folder."""
    try:
        copy.roster()
        _check_settings(copy, _designs(copy)[0])
    except (FacelabError, OSError) as error:
        return str(error)
    return None


def _check_settings(study: Study, frozen: Design | None) -> None:
    if study.settings.generator.lower() == "ffhq":
        generator = FFHQ.sha256  # without downloading it
    else:
        _, generator = locate_generator(study.settings.generator, study.folder)
    if generator != study.space.generator_sha256:
        raise FacelabError("The face space was built for another generator than study.toml names.")
    changes = edits(study, frozen)
    if changes:
        raise FacelabError(f"Since the first real session, {'; '.join(changes)}.")
