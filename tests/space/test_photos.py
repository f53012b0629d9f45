import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image, ImageCms

from facecommon.errors import FacelabError
from faceserver.space import perceptual
from faceserver.space.alignment import Aligner
from faceserver.space.photos import read_photo
from faceserver.space.projection import Projector
from faceserver.study.building import build_space
from faceserver.study.drawing import load_painter
from faceserver.study.folder import Study
from faceserver.stylegan.generator import psnr
from sitters import MODEL, portrait


def alike(a, b):
    return psnr(np.array(a), np.array(b))


def test_photos_as_people_bring_them_read_like_clean_ones(tmp_path):
    clean, turned = portrait(), Image.Exif()
    grey = clean.convert("L")
    turned[0x0112] = 6
    clean.rotate(90).save(tmp_path / "回転.JPG", quality=100, subsampling=0, exif=turned)
    clean.convert("RGBA").save(tmp_path / "alpha.png")
    clean.convert("CMYK").save(tmp_path / "cmyk.jpg", quality=100)
    # A profile whose red and blue primaries are swapped, on pixels swapped to match.
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    Image.merge("RGB", clean.split()[::-1]).save(tmp_path / "profile.png", icc_profile=swapped)
    for path in tmp_path.iterdir():
        assert alike(read_photo(path), clean) > 45, path.name
    Image.fromarray(np.array(grey, np.uint16) * 257).save(tmp_path / "16-bit.png")
    assert read_photo(tmp_path / "16-bit.png").tobytes() == grey.convert("RGB").tobytes()
    assert alike(read_photo(Path(__file__).parent / "portrait.heic"), portrait(size=96)) > 33


def test_alignment_undoes_rotation_and_scale_and_pads():
    aligner, scene = Aligner(MODEL), Image.new("RGB", (700, 600), "#aaaaaa")
    scene.paste(portrait(), (250, 120))
    upright = aligner.align(scene)
    tilted = aligner.align(scene.rotate(14, Image.Resampling.BICUBIC, fillcolor="#aaaaaa").resize((980, 840)))
    tight = aligner.align(portrait().crop((50, 45, 250, 300)))
    centre = (300, 350, 724, 850)
    assert alike(upright.image.crop(centre), tilted.image.crop(centre)) > 22
    assert upright.padded == 0 and tight.padded > 0.1
    assert np.array(tight.image)[:20].mean() > 30  # mirrored and faded, not black


def test_every_unusable_file_is_named_before_the_slow_part(make_study, tmp_path, vgg16, monkeypatch):
    monkeypatch.setattr(Projector, "project", None)
    (photos := tmp_path / "photos").mkdir()
    portrait().save(photos / "good.jpg")
    shutil.copy(photos / "good.jpg", photos / "twin.jpg")
    (photos / "cut.jpg").write_bytes((photos / "good.jpg").read_bytes()[:3000])
    (photos / "raw.CR2").write_bytes(b"raw")
    Image.new("RGB", (300, 300), "grey").save(photos / "empty.png")
    Image.new("1", (11000, 11000)).save(photos / "huge.png")
    Image.fromarray(np.hstack([portrait(1), portrait(2)])).save(photos / "two.png")
    for stray in ("Thumbs.db", "._good.jpg", "consent.txt"):
        (photos / stray).write_bytes(b"x")
    causes = r"(?s)6 of 7 .*cut.jpg: it is cut off.*empty.png: no face.*huge.png: it is larger"
    causes += r".*raw.CR2.*twin.jpg.*two.png: it shows 2"
    with pytest.raises(FacelabError, match=causes):
        build_space(Study(make_study()), 1, "cpu", photos, photo_steps=1)


def test_the_written_out_gradient_is_the_true_one(vgg16):
    judge = perceptual.Perceptual(vgg16, torch.device("cpu"))
    image, target = torch.rand(2, 3, 32, 32, requires_grad=True), judge.features(torch.rand(2, 3, 32, 32))
    plain = sum((a - b).square().sum(2).mean(1) for a, b in zip(judge.features(image), target, strict=True))
    for found in zip(
        *(
            [loss, *torch.autograd.grad(loss @ torch.tensor([1.0, 2]), image)]
            for loss in (plain, judge.distance(image, target))
        ),
        strict=True,
    ):
        torch.testing.assert_close(*found, atol=1e-5, rtol=1e-3)


def test_projection_finds_a_known_face(make_study, vgg16):
    painter, point = load_painter(Study(make_study()), "cpu"), np.array([1, -1, 1, 0.5, -1, 1, 0.5, -0.5])
    codes, _ = Projector(painter.generator, vgg16).project([painter.face(point)], [0], 120)
    assert np.abs(painter.space.points(codes)[0] - point).mean() < 0.25


def test_a_build_resumes_and_a_removed_donor_is_forgotten(make_study, tmp_path, vgg16, monkeypatch):
    study, projected, project = Study(make_study()), [], Projector.project
    (photos := tmp_path / "写真").mkdir()
    for number in range(5):
        portrait(number).save(photos / f"<b>{number}.png")

    def interrupted(self, images, *rest):
        if len(projected) == 2:
            projected.append(None)
            raise KeyboardInterrupt
        projected.extend(images)
        return project(self, images, *rest)

    monkeypatch.setattr(Projector, "project", interrupted)
    with pytest.raises(KeyboardInterrupt):
        build_space(study, 2, "cpu", photos, photo_steps=4)
    assert Study(study.folder).space.source == "sample"
    page = build_space(study, 2, "cpu", photos, photo_steps=4)
    assert page.parent == study.donors_folder and page.read_text().count("&lt;b&gt;") == 5
    (photos / "<b>3.png").unlink()
    build_space(study, 2, "cpu", photos, photo_steps=4)
    assert (len(projected), Study(study.folder).space.faces, len(list(study.donors_folder.glob("faces/*")))) == (
        6,
        4,
        4,
    )
    assert study.donors_folder.stat().st_mode & 0o077 == 0
