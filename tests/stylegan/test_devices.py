"""Boxes whose card does not work, played by a stand-in for nvidia-smi and for torch's first operation."""

import shutil
import warnings
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
import torch

from faceserver.stylegan import DeviceError, DeviceLost, cards, devices, load_generator
from faceserver.stylegan.generator import psnr
from faceserver.stylegan.renderer import Renderer
from faceserver.stylegan.sources import DEMO_GENERATOR

CHECKPOINT = Path(__file__).parent / "checkpoints" / "ada.pkl"
# As torch words them.
OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 12020). Please update your GPU driver"
NO_DRIVER = "Found no NVIDIA driver on your system. Please check that you have an NVIDIA GPU and installed a driver"
NO_KERNEL = "CUDA error: no kernel image is available for execution on the device\nCUDA kernel errors might be..."
CPU_ONLY = "Torch not compiled with CUDA enabled"


@pytest.fixture
def box(tmp_path, monkeypatch):
    def set_up(*, cuda, complaint, driver="", capability="", on_pci=True):
        def fail(*_):
            warnings.warn("Found GPU0, which this build does not support", stacklevel=1)
            raise RuntimeError(complaint)

        if on_pci:
            card = tmp_path / "pci" / "0000:01:00.0"
            card.mkdir(parents=True)
            (card / "vendor").write_text("0x10de\n")
            (card / "class").write_text("0x030200\n")
        answers = {"driver_version": driver, "compute_cap": capability, "name": "Card X"}
        monkeypatch.setattr(cards, "PCI_DEVICES", tmp_path / "pci")
        monkeypatch.setattr(cards, "_query", lambda field, index: answers[field])
        monkeypatch.setattr(shutil, "which", lambda name: name if driver else None)
        monkeypatch.setattr(torch.version, "cuda", cuda)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
        monkeypatch.setattr(torch.cuda, "get_device_capability", fail)
        monkeypatch.setattr(devices, "_compute_on", fail)

    return set_up


@pytest.mark.parametrize(
    ("cuda", "complaint", "driver", "capability", "remedy"),
    [
        ("13.0", OLD_DRIVER, "535.183.01", "8.6", r"driver is too old.*driver 580.*\n.*2\.14\.1\+cu126 .*whl/cu126"),
        ("13.0", OLD_DRIVER, "", "", r"driver is too old.*driver 580.*\n.*2\.14\.1\+cu126 .*whl/cu126"),
        ("13.0", OLD_DRIVER, "470.82", "", r"driver is too old.*driver 580 or later\.\n"),
        ("13.0", OLD_DRIVER, "570.1", "12.0", r"driver is too old.*driver 580 or later\.\n"),
        ("13.0", NO_KERNEL, "580.65", "6.1", r"Card X is too old.*\n.*2\.14\.1\+cu126 .*whl/cu126"),
        ("13.0", NO_KERNEL, "", "", r"card is too old.*\n.*2\.14\.1\+cu126 .*whl/cu126"),
        ("13.0", OLD_DRIVER, "550.1", "7.0", r"Card X is too old.*\n.*2\.14\.1\+cu126 .*whl/cu126"),
        ("13.0", OLD_DRIVER, "515.1", "7.0", r"Card X is too old.*driver 528.*\n.*2\.14\.1\+cu126 .*whl/cu126"),
        ("13.0", OLD_DRIVER, "470.82", "3.7", "too old for any build"),
        ("12.6", NO_KERNEL, "580.65", "12.0", r"Card X is too new.*\n.*2\.16\.0\+cu132 .*whl/cu132"),
        (None, CPU_ONLY, "581.15", "8.9", r"CPU-only.*\n.*2\.16\.0\+cu132 .*whl/cu132"),
        (None, CPU_ONLY, "560.94", "8.9", r"CPU-only.*\n.*2\.14\.1\+cu126 .*whl/cu126"),
        (None, CPU_ONLY, "581.15", "6.1", r"CPU-only.*\n.*2\.14\.1\+cu126 .*whl/cu126"),
        ("13.0", NO_DRIVER, "", "", r"Found no NVIDIA driver.*\n.*nvidia-smi.*580"),
        ("13.0", "CUDA error: out of memory", "580.65", "8.6", "out of memory. End the programs"),
    ],
)
@pytest.mark.parametrize("device", ["auto", "cuda"])
def test_a_card_that_does_not_work_gives_one_message(box, recwarn, device, cuda, complaint, driver, capability, remedy):
    box(cuda=cuda, complaint=complaint, driver=driver, capability=capability)
    with pytest.raises(DeviceError, match=remedy) as caught:
        load_generator(CHECKPOINT, device)
    assert "--device cpu" in str(caught.value)
    assert not recwarn.list


def test_a_card_is_noticed_without_a_pci_folder_as_on_windows(box):
    box(cuda=None, complaint=CPU_ONLY, driver="581.15", capability="8.9", on_pci=False)
    with pytest.raises(DeviceError, match="CPU-only"):
        load_generator(CHECKPOINT)


def test_the_cpu_is_used_on_purpose_for_the_demo_and_where_there_is_no_card(box, tmp_path):
    box(cuda="13.0", complaint=NO_DRIVER)
    assert load_generator(CHECKPOINT, "cpu").device.type == "cpu"
    assert load_generator(DEMO_GENERATOR).device.type == "cpu"
    with pytest.raises(DeviceError):
        load_generator(DEMO_GENERATOR, "cuda")
    shutil.rmtree(tmp_path / "pci")
    assert load_generator(CHECKPOINT).device.type == "cpu"


@pytest.mark.parametrize("name", ["gpu", "cuda:", "cuda:x", "cuda:-1", "cuda:1000", "mps", ""])
def test_an_unknown_device_is_named(name):
    with pytest.raises(DeviceError, match="Unknown device"):
        load_generator(CHECKPOINT, name)


@pytest.mark.parametrize(
    ("error", "expected", "words"),
    [
        (
            torch.AcceleratorError("CUDA error: an illegal memory access was encountered\nmore"),
            DeviceLost,
            "new process",
        ),
        (RuntimeError("cuDNN error: CUDNN_STATUS_EXECUTION_FAILED"), DeviceLost, "faceserver check"),
        (RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate`"), DeviceError, "of memory"),
        (torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB"), DeviceError, "nvidia-smi"),
        (RuntimeError("shapes cannot be multiplied"), RuntimeError, "shapes"),
    ],
)
def test_errors_at_work_are_told_apart(monkeypatch, error, expected, words):
    def fail(*_):
        raise error

    monkeypatch.setattr(Renderer, "_draw", fail)
    generator = load_generator(CHECKPOINT, "cpu")
    with pytest.raises(expected, match=words) as caught:
        generator.render(np.zeros((1, generator.layers, generator.w_dim)))
    assert caught.type is expected
    assert "\n" not in str(caught.value)


def test_a_thread_that_waits_for_the_card_lets_the_next_face_be_queued(monkeypatch):
    """The card's path, on tensors that stay on the processor."""
    generator, locked = load_generator(CHECKPOINT, "cpu"), []
    ws = np.zeros((1, generator.layers, generator.w_dim))
    expected = generator.render(ws)

    class Event:
        def __init__(self, *, blocking):
            assert blocking  # or the wait would spin

        def record(self):
            locked.append(generator._lock.locked())

        synchronize = record

    monkeypatch.setattr(torch.cuda, "Event", Event)
    monkeypatch.setattr(torch.cuda, "device", nullcontext)
    monkeypatch.setattr(torch.Tensor, "pin_memory", lambda self: self)
    generator.device, generator.one_core_per_face = torch.device("cuda"), False
    assert psnr(generator.render(ws), expected) > 60
    assert locked == [True, False]
