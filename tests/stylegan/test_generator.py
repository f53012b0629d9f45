import argparse
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from faceserver.stylegan import CheckpointError, Generator, load_generator, renderer
from faceserver.stylegan.formats import _from_pickled, read_network
from faceserver.stylegan.generator import psnr
from faceserver.stylegan.network import Network
from faceserver.stylegan.unpickling import read_pickled

HERE = Path(__file__).parent / "checkpoints"
FILES = ["tensorflow.pkl", "ada.pkl", "stylegan3-repo.pkl", "rosinality.pt"]
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]


def expected(name):
    data = dict(np.load(HERE / f"{Path(name).stem}.expected.npz"))
    data["pixels"] = (data["image"] * 127.5 + 128).clip(0, 255).astype(np.uint8).transpose(0, 2, 3, 1)
    return data


def grey_levels_apart(a, b):
    return np.abs(a.astype(int) - b).max()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", FILES)
def test_reproduces_the_reference(name, device):
    generator, reference = load_generator(HERE / name, device=device), expected(name)
    np.testing.assert_allclose(generator.map(reference["z"]), reference["w"], atol=1e-4, rtol=0)
    assert grey_levels_apart(generator.render(reference["ws"]), reference["pixels"]) <= 1


@pytest.mark.parametrize("name", FILES)
def test_the_differentiable_network_reproduces_it_too(name):
    reference = expected(name)
    image = read_network(HERE / name).synthesize(torch.tensor(reference["ws"]))
    np.testing.assert_allclose(image, reference["image"], atol=1e-4)


@pytest.mark.parametrize("rows", [2, 6, 8, 16])
def test_strips_leave_no_seams(monkeypatch, rows):
    monkeypatch.setattr("faceserver.stylegan.generator.SMALL_PRODUCTS", 0)
    monkeypatch.setattr(renderer, "STRIP_BYTES", 0)
    monkeypatch.setattr(renderer, "MIN_STRIP_ROWS", rows)
    reference = expected("ada.pkl")
    assert grey_levels_apart(load_generator(HERE / "ada.pkl", "cpu").render(reference["ws"]), reference["pixels"]) <= 1


def test_the_clamp_is_honoured():
    network = Network(read_network(HERE / "ada.pkl").tensors | {"clamp": torch.tensor(0.3)})
    ws = expected("ada.pkl")["ws"]
    plain = (network.synthesize(torch.tensor(ws)) * 127.5 + 128).clamp(0, 255).byte().permute(0, 2, 3, 1).numpy()
    assert grey_levels_apart(Generator(network, "cpu").render(ws), plain) <= 1
    assert grey_levels_apart(plain, expected("ada.pkl")["pixels"]) > 10


@pytest.mark.parametrize("device", DEVICES)
def test_a_face_does_not_depend_on_its_batch(device):
    generator, ws = load_generator(HERE / "ada.pkl", device, "auto"), expected("ada.pkl")["ws"]
    assert np.array_equal(generator.render(ws)[-1], generator.render(ws[-1:])[0])
    assert psnr(generator.render(ws), expected("ada.pkl")["pixels"]) > 43


def test_a_face_that_overflows_half_precision_is_drawn_in_float32():
    tensors = read_network(HERE / "rosinality.pt").tensors
    network, ws = Network(tensors | {"const": tensors["const"] * 1e6}), expected("rosinality.pt")["ws"]
    assert np.array_equal(Generator(network, "cpu", "float16").render(ws), Generator(network, "cpu").render(ws))


def test_our_own_format_round_trips(tmp_path):
    save_file(read_network(HERE / "ada.pkl").tensors, tmp_path / "own.safetensors")
    ws = expected("ada.pkl")["ws"]
    assert np.array_equal(*(load_generator(p).render(ws) for p in (tmp_path / "own.safetensors", HERE / "ada.pkl")))


@pytest.mark.parametrize("zipped", [True, False])
def test_a_training_snapshot_without_noise_or_filters_loads_the_same_each_time(tmp_path, zipped):
    weights = read_pickled(HERE / "rosinality.pt")["g_ema"]
    bare = {name: t for name, t in weights.items() if not name.startswith("noises") and "kernel" not in name}
    snapshot = {"g_ema": bare, "args": argparse.Namespace(size=32), "g_optim": {"state": {}}}
    torch.save(snapshot, tmp_path / "g.pt", _use_new_zipfile_serialization=zipped)
    ws = expected("rosinality.pt")["ws"]
    assert np.array_equal(*(load_generator(tmp_path / "g.pt").render(ws) for _ in range(2)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ((HERE / "not-stylegan2.pkl").read_bytes(), "StyleGAN3"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS pointer"),
        (b"<!DOCTYPE html><html>quota exceeded</html>", "web page"),
        (b"", "truncated"),
        (pickle.dumps({"epoch": 3}), "no StyleGAN2 generator"),
        *[((HERE / name).read_bytes()[:100_000], "truncated") for name in FILES],
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_by_cause(tmp_path, content, cause):
    (tmp_path / "g.pkl").write_bytes(content)
    with pytest.raises(CheckpointError, match=cause):
        load_generator(tmp_path / "g.pkl")


def test_conditional_generators_and_other_architectures_are_refused():
    nvidia, tensorflow = read_pickled(HERE / "ada.pkl")["G_ema"], read_pickled(HERE / "tensorflow.pkl")[2]
    nvidia.state["c_dim"] = 10
    with pytest.raises(CheckpointError, match="conditional"):
        _from_pickled(nvidia)
    tensorflow.state["static_kwargs"]["architecture"] = "resnet"
    with pytest.raises(CheckpointError, match="resnet"):
        _from_pickled(tensorflow)
    tensorflow.state["static_kwargs"]["label_size"] = 10
    with pytest.raises(CheckpointError, match="conditional"):
        _from_pickled(tensorflow)


@pytest.mark.parametrize("wrapping", ["pickle", "torch", "nested"])
def test_no_code_runs_from_a_file(tmp_path, wrapping):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    class Nested:
        def __reduce__(self):
            return torch.storage._load_from_bytes, (pickle.dumps(Payload(), protocol=2),)

    if wrapping == "torch":
        torch.save({"g_ema": Payload()}, tmp_path / "g")
    else:
        (tmp_path / "g").write_bytes(pickle.dumps({"G_ema": Nested() if wrapping == "nested" else Payload()}))
    with pytest.raises(CheckpointError):
        load_generator(tmp_path / "g")
    assert not (tmp_path / "ran").exists()


def test_bad_arguments_are_named():
    generator = load_generator(HERE / "ada.pkl")
    with pytest.raises(ValueError, match=r"\(n, 8, 32\)"):
        generator.render(np.zeros((8, 32)))
    with pytest.raises(ValueError, match="NaN"):
        generator.map(np.full((1, 32), np.nan))
    with pytest.raises(CheckpointError, match="not available"):
        load_generator(HERE / "ada.pkl", device="cuda:99")
