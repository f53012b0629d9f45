"""From a folder of photos to one latent code per donor."""

import hashlib
import importlib.util
import io
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import psutil
from PIL import Image
from rich.progress import Progress, track

from facecommon.errors import FacelabError
from facecommon.files import cache
from faceserver.files.download import sha256
from faceserver.space.alignment import LANDMARKS, Aligned, Aligner
from faceserver.space.donorfolder import Donor, donor_folder
from faceserver.space.painter import encode
from faceserver.space.photos import read_photo, split_companions, visible_files

if TYPE_CHECKING:
    from faceserver.stylegan import Generator

MAX_PHOTOS = 2000
PREVIEW_PX = 320


def find_photos(folder: Path, home: Path) -> list[Path]:
    """Says which files it leaves out."""
    if not all(map(importlib.util.find_spec, ("dlib", "pi_heif"))):
        raise FacelabError("Building a space from photos needs facelab's `photos` extra.")
    if home.resolve().is_relative_to(folder.resolve()) or folder.resolve().is_relative_to((home / "faces").resolve()):
        raise FacelabError(f"Keep the photos in a folder of their own, such as {home / 'photos'}.")
    photos, companions = split_companions(visible_files(folder))
    for path in companions:
        print(f"Not a photo, left out: {path.relative_to(folder)}")
    if len(photos) > MAX_PHOTOS:
        raise FacelabError(f"{folder} holds {len(photos)} photos, and the limit is {MAX_PHOTOS}.")
    return photos


def align_photos(photos: Path, paths: list[Path], home: Path, projection: str, *, aligned: bool) -> list[Donor]:
    """`paths` lie in the folder `photos`. Reports every unusable file at once."""
    problems: dict[str, str] = {}
    donors: dict[Path, Donor] = {}
    for path in paths:
        name = path.relative_to(photos).as_posix()
        folder = donor_folder(home, sha256(path), aligned=aligned)
        if folder in donors:
            problems[name] = f"it is the same file as {donors[folder].name}"
        else:
            donors[folder] = Donor(name, folder, projection)
    fresh = [donor for donor in donors.values() if not donor.facts_path.exists()]
    model = LANDMARKS.fetch(cache()) if fresh and not aligned else None
    local = threading.local()

    def work(donor: Donor) -> None:
        if model and not hasattr(local, "aligner"):
            local.aligner = Aligner(model)
        try:
            photo = read_photo(photos / donor.name)
            _keep(donor, photo, local.aligner.align(photo) if model else _as_given(photo))
        except FacelabError as error:
            problems[donor.name] = str(error)

    with ThreadPoolExecutor(min(psutil.cpu_count() or 1, 4)) as pool:
        try:
            list(track(pool.map(work, fresh), "Aligning", len(fresh)))
        finally:
            pool.shutdown(cancel_futures=True)  # or Ctrl-C would wait for every photo
    if problems:
        listing = "".join(f"\n  {name}: {problem}" for name, problem in sorted(problems.items()))
        raise FacelabError(f"{len(problems)} of {len(paths)} files cannot be used. Mend or remove them:{listing}")
    return list(donors.values())


def _as_given(photo: Image.Image) -> Aligned:
    if photo.width != photo.height:
        raise FacelabError(f"it is {photo.width}×{photo.height}, and an aligned image is square")
    return Aligned(image=photo, span_px=photo.width, padded=0.0)


def _keep(donor: Donor, photo: Image.Image, aligned: Aligned) -> None:
    donor.keep(donor.aligned_path, encode(aligned.image, "png"))
    photo.thumbnail((PREVIEW_PX, PREVIEW_PX))
    donor.keep(donor.photo_path, encode(photo, "jpeg"))
    facts = {"span_px": aligned.span_px, "padded": float(aligned.padded)}
    donor.keep(donor.facts_path, json.dumps(facts).encode())  # last: it marks the rest as done


def project_donors(donors: list[Donor], generator: Generator, steps: int) -> None:
    fresh = [donor for donor in donors if not donor.code_path.exists()]
    print(f"{len(donors) - len(fresh)} of {len(donors)} photos were projected earlier.")
    if not fresh:
        return
    from faceserver.space.perceptual import VGG16
    from faceserver.space.projection import Projector

    projector = Projector(generator, VGG16.fetch(cache()))
    batches = [fresh[start : start + projector.batch] for start in range(0, len(fresh), projector.batch)]
    with Progress() as progress:
        bar = progress.add_task("Projecting", total=steps * len(batches))
        for batch in batches:
            images = [read_photo(donor.aligned_path) for donor in batch]
            seeds = [int.from_bytes(hashlib.sha256(image.tobytes()).digest()[:7]) for image in images]
            codes, distances = projector.project(images, seeds, steps, lambda: progress.advance(bar))
            for donor, code, distance in zip(batch, codes, distances, strict=True):
                if not np.isfinite(code).all():
                    raise FacelabError(f"The projection of {donor.name} diverged. Remove the photo and build again.")
                buffer = io.BytesIO()
                np.savez(buffer, w=code, distance=distance)
                donor.keep(donor.code_path, buffer.getvalue())
