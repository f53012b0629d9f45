"""Generators as encoders and fine-tuners save them."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from faceserver.stylegan import CheckpointError, load_generator, standins
from faceserver.stylegan.formats import read_network
from faceserver.stylegan.layouts import flatten_module
from faceserver.stylegan.unpickling import read_pickled

HERE = Path(__file__).parent / "checkpoints"


def assert_draws_as(path, reference_name):
    reference = np.load(HERE / f"{reference_name}.expected.npz")
    network = read_network(path)
    np.testing.assert_allclose(network.map(torch.tensor(reference["z"]).float()), reference["w"], atol=1e-4)
    np.testing.assert_allclose(network.synthesize(torch.tensor(reference["ws"])), reference["image"], atol=1e-4)


def rosinality(prefix=""):
    return {prefix + name: tensor for name, tensor in read_pickled(HERE / "rosinality.pt")["g_ema"].items()}


@pytest.mark.parametrize(("name", "reference"), [("whole_generator", "ada"), ("encoder_with_decoder", "rosinality")])
def test_pti_and_psp_files_draw_the_faces_of_their_generators(name, reference):
    assert_draws_as(HERE / f"{name}.pt", reference)


@pytest.mark.parametrize("zipped", [True, False])
def test_an_encoder_trained_on_several_cards_with_numpy_options(tmp_path, zipped):
    extras = {"opts": {"exp_dir": Path("runs"), "mask": np.arange(3)}, "best_val_loss": np.float64(0.2)}
    content = {"state_dict": rosinality("module.decoder.")} | extras
    torch.save(content, tmp_path / "e4e.pt", _use_new_zipfile_serialization=zipped)
    assert_draws_as(tmp_path / "e4e.pt", "rosinality")


def test_a_bare_state_dict_of_nvidias_generator(tmp_path):
    weights, _ = flatten_module(read_pickled(HERE / "ada.pkl")["G_ema"])
    torch.save({"G_ema": weights}, tmp_path / "g.pth")
    save_file({name: tensor.clone().contiguous() for name, tensor in weights.items()}, tmp_path / "g.safetensors")
    assert_draws_as(tmp_path / "g.pth", "ada")
    assert_draws_as(tmp_path / "g.safetensors", "ada")


def test_a_module_of_an_ordinary_class_saved_whole(tmp_path):
    root = torch.nn.Module()
    for name, tensor in rosinality().items():
        *parents, leaf = name.split(".")
        module = root
        for parent in parents:
            if not hasattr(module, parent):
                module.add_module(parent, torch.nn.Module())
            module = getattr(module, parent)
        module.register_buffer(leaf, tensor)
    torch.save(root, tmp_path / "g.pt")
    (tmp_path / "g.pkl").write_bytes(pickle.dumps(root))
    assert_draws_as(tmp_path / "g.pt", "rosinality")
    assert_draws_as(tmp_path / "g.pkl", "rosinality")


def test_a_generator_that_is_only_part_of_another_is_refused(tmp_path):
    """DualStyleGAN's would load, and draw without its second style path."""
    torch.save({"g_ema": rosinality("generator.") | {"res.0.weight": torch.ones(3)}}, tmp_path / "g.pt")
    with pytest.raises(CheckpointError, match="no StyleGAN2 generator"):
        load_generator(tmp_path / "g.pt")


@pytest.mark.parametrize("name", ["style.2.bias", "convs.1.activate.bias", "to_rgbs.0.conv.modulation.bias"])
def test_a_weight_of_the_wrong_shape_is_refused_before_anything_is_drawn(tmp_path, name):
    torch.save(rosinality() | {name: torch.ones(5)}, tmp_path / "g.pt")
    with pytest.raises(CheckpointError, match="does not have StyleGAN2's shape"):
        load_generator(tmp_path / "g.pt")


def test_a_small_file_cannot_state_huge_weights(tmp_path):
    torch.save(rosinality() | {"style.1.weight": torch.ones(1).expand(10**5, 10**5)}, tmp_path / "g.pt")
    with pytest.raises(CheckpointError, match="limit"):
        load_generator(tmp_path / "g.pt")


def test_an_array_of_objects_is_never_made_from_bytes():
    assert standins.Array((1,), standins.Dtype("O8"), b"AAAAAAAA").size == 0
    with pytest.raises(TypeError):
        standins.Array().__setstate__((1, (8,), standins.Dtype("O8"), False, b"AAAAAAAA"))
    with pytest.raises(pickle.UnpicklingError):
        standins.Array().__setstate__((1, (8,), standins.Dtype("O8"), False, [None]))
