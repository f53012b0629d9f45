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
    for number, seed in enumerate([0, 4, 6, 11, 13, 17, 19, 20]):  # unlike enough to be told apart in four steps
        portrait(seed).save(photos / f"<b>{number}.png")

    def interrupted(self, images, *rest):
        if len(projected) == 2:
            projected.append(None)
            raise KeyboardInterrupt
        projected.extend(images)
        return project(self, images, *rest)

    monkeypatch.setattr(Projector, "project", interrupted)
    with pytest.raises(KeyboardInterrupt):
        build_space(study, 1, "cpu", photos, photo_steps=4)
    assert Study(study.folder).space.source == "sample"
    page = build_space(study, 1, "cpu", photos, photo_steps=4)
    assert page.parent == study.donors_folder and page.read_text().count("<b>&lt;b&gt;") == 8
    assert not study.review_folder.exists()
    (photos / "<b>3.png").unlink()
    notes = [study.donors_folder / "notes.txt", study.donors_folder / "faces" / "mine" / "notes.txt"]
    for path in notes:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    build_space(study, 1, "cpu", photos, photo_steps=4)
    assert len(projected) == 9
    assert Study(study.folder).space.faces == len(list(study.donors_folder.glob("faces/*/aligned.png"))) == 7
    assert [path.read_text() for path in notes] == ["mine", "mine"]


def test_companions_are_left_out_and_a_handmade_donors_folder_is_closed(make_study, vgg16, capsys):
    study = Study(make_study())
    photos = study.donors_folder / "photos"
    photos.mkdir(parents=True)
    for number in range(9):
        portrait(number, size=64).save(photos / f"{number}.png")
    companions = ["0.tem", "1.NEF", "2.png.landmarks", "average.tem", "LICENSE"]
    for name in companions:
        (photos / name).write_text("189")
    for path in (study.donors_folder, photos):
        path.chmod(0o755)
    (photos / "0.png").chmod(0o444)

    build_space(study, 1, "cpu", photos, photo_steps=2, aligned=True)

    output = capsys.readouterr().out
    assert study.space.faces == 9
    assert all(f"left out: {name}" in output for name in companions)
    assert [path for path in [study.donors_folder, *study.donors_folder.rglob("*")] if path.stat().st_mode & 0o77] == []
    assert (photos / "0.png").stat().st_mode & 0o777 == 0o400


def test_too_few_photos_are_refused_before_any_is_opened(make_study, tmp_path):
    study, photos = Study(make_study()), tmp_path / "photos"
    photos.mkdir()
    for number in range(9):
        (photos / f"{number}.jpg").write_text("never read")
    with pytest.raises(FacelabError, match=r"--dims 8 needs at least 42, and there are 9\..*--dims 1"):
        build_space(study, 8, "cpu", photos, photo_steps=200)
    assert not study.donors_folder.exists()


def test_the_review_says_when_the_generator_cannot_draw_the_photos(make_study, tmp_path, vgg16):
    photos = tmp_path / "photos"
    photos.mkdir()
    for number in range(12):
        Image.eval(portrait(number, size=64), lambda level: 255 - level).save(photos / f"{number}.png")
    page = build_space(Study(make_study()), 1, "cpu", photos, photo_steps=2, aligned=True)
    assert "has not drawn these people" in page.read_text()
