"""Everything that is checked and settled before a server takes its first booth."""

from pathlib import Path

import numpy as np
import psutil

from facecommon import __version__
from facecommon.errors import FacelabError
from faceserver.preference.box import EDGE
from faceserver.settings.design import Design, Method
from faceserver.space.painter import Painter
from faceserver.storage.store import Store
from faceserver.study.drawing import checked_generator_hash, load_painter
from faceserver.study.folder import Study
from faceserver.study.generators import DEMO_GENERATOR
from faceserver.study.priors import read_priors

NETWORK_FILE_SYSTEMS = (
    "nfs", "cifs", "smb", "9p", "afs", "afp", "ceph", "lustre", "gpfs", "beegfs", "davfs", "webdav", "vboxsf",
    "fuse.sshfs", "fuse.rclone", "fuse.glusterfs", "fuse.ceph", "fuse.s3fs", "fuse.gcsfuse", "fuse.gvfs",
)  # fmt: skip


def refuse_network_folder(folder: Path) -> None:
    """Over a network, neither locks nor the promise that a write is on disk can be relied on."""
    folder = folder.resolve()
    mounts = [mount for mount in psutil.disk_partitions(all=True) if folder.is_relative_to(mount.mountpoint)]
    mount = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    if folder.drive.startswith("\\\\") or (mount and mount.fstype.startswith(NETWORK_FILE_SYSTEMS)):
        raise FacelabError(
            f"{folder} is on a network file system, where answers can be lost. "
            "Move the study to a local disk, and use `faceserver backup` to keep a copy on the network."
        )


def check_frozen(frozen: Design, on_disk: Design) -> None:
    edits = on_disk.edits_since(frozen)
    if edits:
        listing = "".join(f"\n  {edit}" for edit in edits)
        raise FacelabError(
            f"This study was frozen by its first real session, but:{listing}\nUndo the change, or make a new study."
        )
    try:
        frozen.method.model.check()
    except ValueError as error:
        raise FacelabError(f"This study was begun with facelab {frozen.facelab_version}, and {error}.") from None


def settle(study: Study, store: Store, device: str) -> tuple[int, Painter]:
    """The design to serve, stored if it is new, and a painter at its precision."""
    study.roster()  # a mistake in it should show now, not when a participant has sat down
    design, designs, frozen = _design_on_disk(study, device), store.designs(), store.frozen_design()
    if frozen:
        check_frozen(designs[frozen], design)
        is_demo = study.generator_file[0] == DEMO_GENERATOR
        if device == "auto" and designs[frozen].device == "cuda" and not is_demo:
            device = "cuda"  # so a card that has vanished altogether stops the server too
    painter = load_painter(study, device)
    design.device = painter.generator.device.type

    same = (number for number, known in designs.items() if design.same_as(known))
    number = frozen or next(same, None)
    if number is None:
        if design.precision == "auto":
            design.precision = _tuned_precision(painter)
        with store.transaction():
            number = store.add_design(design)
    else:
        design = designs[number]
    painter.generator.use_precision(design.precision)
    for size in {design.face_size(task.name) for task in design.settings.tasks}:
        painter.pixels(np.zeros(design.dims), size)  # the first face compiles kernels, which nobody should wait for
    return number, painter


def _design_on_disk(study: Study, device: str) -> Design:
    settings, space = study.settings, study.space
    return Design(
        settings=settings,
        written=settings.written,
        method=Method.for_new_study(settings, read_priors(study)),
        generator_sha256=checked_generator_hash(study),
        space_sha256=space.sha256,
        dims=space.dims,
        size_px=settings.display.pixels(space.resolution),
        precision=settings.precision,
        device=device,
        facelab_version=__version__,
    )


def _tuned_precision(painter: Painter) -> str:
    space = painter.space
    corners = np.random.default_rng(0).choice([-EDGE, EDGE], (3, space.dims))
    painter.generator.tune_precision([space.code(point) for point in (np.zeros(space.dims), *corners)])
    return painter.generator.precision
