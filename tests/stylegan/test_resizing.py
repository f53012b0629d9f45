from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from faceserver.stylegan import load_generator, resizing
from faceserver.stylegan.generator import psnr
from faceserver.stylegan.sources import DEMO_GENERATOR

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]


def gap_to_pillow(resized, original):
    expected = Image.fromarray(original).resize(resized.shape[:2], Image.Resampling.LANCZOS)
    return np.abs(resized.astype(int) - np.asarray(expected)).max()


def resize(pixels, size, device):
    planes = torch.tensor(pixels, device=device).permute(2, 0, 1).float()
    return resizing.Resizer(len(pixels), size, torch.device(device))(planes).cpu().numpy()


@pytest.mark.parametrize("device", DEVICES)
@settings(max_examples=40)
@given(source=st.sampled_from([8, 32, 128]), size=st.integers(1, 300), levels=st.sampled_from([2, 256]))
def test_noise_and_hard_edges_are_within_one_grey_level_of_pillow(device, source, size, levels):
    noise = np.random.default_rng(size).integers(0, levels, (source, source, 3)) * (255 // (levels - 1))
    pixels = noise.astype(np.uint8)
    assert gap_to_pillow(resize(pixels, size, device), pixels) <= 1


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("bands_of", ["cpu", "cuda"])
def test_so_is_the_usual_size_with_either_width_of_band(monkeypatch, device, bands_of):
    monkeypatch.setitem(resizing.BAND_INPUTS, device, resizing.BAND_INPUTS[bands_of])
    pixels = np.random.default_rng(0).integers(0, 256, (1024, 1024, 3), np.uint8)
    assert gap_to_pillow(resize(pixels, 800, device), pixels) <= 1


@pytest.mark.parametrize("device", DEVICES)
def test_faces_are_the_same_from_many_threads_and_at_any_size(device):
    generator = load_generator(DEMO_GENERATOR, device)
    w = generator.map(np.random.default_rng(0).standard_normal((12, generator.z_dim)))
    ws = np.repeat(w[:, None], generator.layers, axis=1)
    threads = torch.get_num_threads()
    alone = generator.render(ws, 384)
    assert torch.get_num_threads() == threads
    with ThreadPoolExecutor(4) as pool:
        together = np.concatenate(list(pool.map(lambda code: generator.render(code[None], 384), ws)))
    assert np.array_equal(alone, together)
    assert max(map(gap_to_pillow, alone, generator.render(ws), strict=True)) <= 1


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_small_generator_draws_what_it_would_as_a_large_one(monkeypatch, precision):
    small = load_generator(DEMO_GENERATOR, "cpu", precision)
    monkeypatch.setattr("faceserver.stylegan.generator.SMALL_PRODUCTS", 0)
    large = load_generator(DEMO_GENERATOR, "cpu", precision)
    assert small.one_core_per_face and not large.one_core_per_face
    ws = np.repeat(small.map(np.random.default_rng(0).standard_normal((3, small.z_dim)))[:, None], small.layers, axis=1)
    for size in (None, 200):
        assert psnr(small.render(ws, size), large.render(ws, size)) > 50
