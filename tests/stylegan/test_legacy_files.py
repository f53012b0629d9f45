"""Files in torch's format from before 1.6, beside what torch itself saved in them."""

import os

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from faceserver.stylegan import CheckpointError
from faceserver.stylegan.unpickling import read_pickled

TYPES = ["bfloat16", "bool", "uint8", "int8", "float64", "float32", "float16", "int32", "int64", "int16"]


def saved(path, contents):
    torch.save(contents, path, _use_new_zipfile_serialization=False)
    return path


@pytest.mark.parametrize("name", TYPES)
def test_tensors_and_their_views_come_back_as_they_were(tmp_path, name):
    whole = (torch.arange(24) % 7).reshape(4, 6).to(getattr(torch, name))
    contents = {"whole": whole, "view": whole.T[1:, ::2], "one": whole[2, 3].clone(), "none": whole[:0].clone()}
    torch.testing.assert_close(read_pickled(saved(tmp_path / "old.pt", contents)), contents, rtol=0, atol=0)


def test_what_a_training_run_saves_beside_the_weights_is_passed_over(tmp_path):
    layer = torch.nn.Linear(2, 3)
    schedule = torch.optim.lr_scheduler.MultiStepLR(torch.optim.Adam(layer.parameters()), [5])
    contents = [layer.weight, layer, schedule.state_dict(), torch.device("cpu"), layer.weight.shape]
    assert torch.equal(read_pickled(saved(tmp_path / "old.pt", contents))[0], layer.weight)


def test_code_in_it_is_refused(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(CheckpointError, match="asks to run code"):
        read_pickled(saved(tmp_path / "old.pt", MakesAFolder()))
    assert not (tmp_path / "made").exists()


def test_a_storage_larger_than_its_file_is_refused_before_it_is_made(tmp_path, monkeypatch):
    path = saved(tmp_path / "old.pt", torch.ones(100_000))
    path.write_bytes(path.read_bytes()[:1000])
    monkeypatch.setattr(torch, "zeros", lambda *_, **__: pytest.fail("it was made"))
    with pytest.raises(CheckpointError, match="truncated"):
        read_pickled(path)


@given(st.data())
def test_a_file_that_is_cut_anywhere_is_refused(tmp_path, data):
    path = saved(tmp_path / "old.pt", [torch.ones(30), torch.arange(5)])
    whole = path.read_bytes()
    path.write_bytes(whole[: data.draw(st.integers(0, len(whole) - 1))])
    with pytest.raises(CheckpointError, match="truncated"):
        read_pickled(path)
