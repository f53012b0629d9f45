"""Makes a study folder, and builds its face space."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facecommon.errors import FacelabError
from facecommon.files import write_whole
from facecommon.names import as_text
from faceserver import stylegan
from faceserver.settings.studyfile import new_study_file, parse_settings
from faceserver.space import anonymity, review
from faceserver.space.anonymity import Exposure
from faceserver.space.donorfolder import Donor, close_to_others, forget_others
from faceserver.space.donors import align_photos, find_photos, project_donors
from faceserver.space.facespace import Codes, FaceSpace, Source, check_dims
from faceserver.space.painter import Painter
from faceserver.study.folder import Study

DEFAULT_DIMS = 8
DEFAULT_SAMPLE = 10_000
MAX_SAMPLE = 200_000


def create_study(folder: Path, generator: str, protocol: str, trials: int, device: str = "auto") -> tuple[Study, Path]:
    """The study and its review page. study.toml is written last, so a failed attempt can simply be repeated."""
    study = Study(folder)
    for path in (study.settings_path, study.store_path):
        if path.exists():
            raise FacelabError(f"{folder} already holds a study ({path.name}). Choose another folder.")
    text = as_text(new_study_file(folder.resolve().name, _generator_setting(generator, folder), protocol, trials))
    study.settings = parse_settings(text, "The new study")
    folder.mkdir(parents=True, exist_ok=True)
    if study.space_path.exists():
        page = _keep_space(study, device)
    else:
        page = build_space(study, DEFAULT_DIMS, device, DEFAULT_SAMPLE)
    write_whole(study.settings_path, text.encode())
    return study, page


def _generator_setting(generator: str, folder: Path) -> str:
    """A checkpoint inside the study is named from there, so that the folder can move."""
    if generator.lower() in ("ffhq", "demo"):
        return generator
    path = Path(generator).expanduser().resolve()
    if path.is_relative_to(folder.resolve()):
        path = path.relative_to(folder.resolve())
    return path.as_posix()


def _keep_space(study: Study, device: str) -> Path:
    close_to_others(study.donors_folder)
    space = study.space
    path, digest = study.generator_file
    if digest != space.generator_sha256:
        raise FacelabError(
            f"{study.space_path} was built for another generator than {study.settings.generator}. "
            "Name its generator with --generator, or move that file away to start afresh."
        )
    print(f"Kept the face space that was there: {space.dims} components of {space.faces} faces.")
    folder = study.donors_folder if space.source == "photos" else study.review_folder
    if (folder / review.PAGE).exists():
        return folder / review.PAGE
    return review.write_review(study.review_folder, Painter(stylegan.load_generator(path, device), space))


def build_space(
    study: Study, dims: int, device: str, source: int | Path, *, photo_steps: int | None = None, aligned: bool = False
) -> Path:
    """From so many sampled faces, a path to codes or, with `photo_steps`, photos. Returns the review page."""
    close_to_others(study.donors_folder)
    check_dims(dims)
    with study.exclusive():
        with study.snapshot() as store:
            if store.frozen_design():
                raise FacelabError("This study is frozen by its first real session. Build the space in a new study.")
        builder = _Builder(study, dims, device)
        if isinstance(source, int):
            return builder.from_sample(source)
        if photo_steps is None:
            return builder.from_latents(source)
        return builder.from_photos(source, photo_steps, aligned=aligned)


@dataclass(frozen=True)
class _Builder:
    study: Study
    dims: int
    device: str

    def from_sample(self, count: int) -> Path:
        if not self.dims < count <= MAX_SAMPLE:
            raise FacelabError(f"With --dims {self.dims}, --sample takes {self.dims + 1} to {MAX_SAMPLE} faces.")
        review.check_folder(self.study.review_folder)
        generator = self._load_generator()
        space = self._fit(generator, _sample_w(generator, count)[:, None], "sample")
        return self._install(generator, space)

    def from_latents(self, path: Path) -> Path:
        from faceserver.space.latents import check_near_w, read_latents  # imports torch

        review.check_folder(self.study.review_folder)
        generator = self._load_generator()
        latents = read_latents(path, generator.layers, generator.w_dim)
        check_near_w(latents, _sample_w(generator, 2000))
        distinct = anonymity.distinct_codes(latents.codes)
        for index in sorted(set(range(len(latents.names))) - set(distinct)):
            print(f"A copy of another code, left out: {latents.names[index]}")
        names = [latents.names[index] for index in distinct]
        space, exposures = self._fit_donors(generator, latents.codes[distinct], names, "latents")
        return self._install(generator, space, exposures)

    def from_photos(self, folder: Path, steps: int, *, aligned: bool) -> Path:
        home = self.study.donors_folder
        photos = find_photos(folder, home)
        anonymity.check_donor_count(len(photos), self.dims)
        review.check_folder(home)
        generator = self._load_generator()
        projection = f"{self.study.generator_file[1][:12]}-{steps}"
        donors = align_photos(folder, photos, home, projection, aligned=aligned)
        gone = forget_others(home, donors)
        if gone:
            print(f"Deleted what was kept of {gone} photos that are no longer in {folder}.")
        project_donors(donors, generator, steps)
        codes = np.stack([donor.result[0] for donor in donors])
        space, exposures = self._fit_donors(generator, codes, [donor.name for donor in donors], "photos")
        return self._install(generator, space, exposures, donors)

    def _load_generator(self) -> stylegan.Generator:
        return stylegan.load_generator(self.study.generator_file[0], self.device)

    def _fit(self, generator: stylegan.Generator, codes: Codes, source: Source) -> FaceSpace:
        return FaceSpace.fit(
            codes,
            self.dims,
            layers=generator.layers,
            source=source,
            generator_sha256=self.study.generator_file[1],
            resolution=generator.resolution,
        )

    def _fit_donors(
        self, generator: stylegan.Generator, codes: Codes, names: list[str], source: Source
    ) -> tuple[FaceSpace, list[Exposure]]:
        people = anonymity.same_people(codes)
        anonymity.check_people(people, names, self.dims)
        space = self._fit(generator, codes, source)
        exposures = anonymity.exposures(space, codes, names, people)
        anonymity.check_hidden(exposures)
        return space, exposures

    def _install(
        self,
        generator: stylegan.Generator,
        space: FaceSpace,
        exposures: Sequence[Exposure] = (),
        donors: Sequence[Donor] = (),
    ) -> Path:
        folder, other_folder = self.study.review_folder, self.study.donors_folder
        if donors:
            folder, other_folder = other_folder, folder
        generator.use_precision(generator.fast_precision)  # the review's pictures are small
        page = review.write_review(folder, Painter(generator, space), exposures, donors)
        space.write(self.study.space_path)
        self.study.space = space
        review.remove_review(other_folder)
        for concern in review.concerns(exposures, donors):
            print(f"Warning: {concern}")
        return page


def _sample_w(generator: stylegan.Generator, count: int) -> Codes:
    return generator.map(np.random.default_rng(0).standard_normal((count, generator.z_dim)))
