"""What is known of this machine's NVIDIA card, and what to tell the user when it fails. Nothing here imports torch."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from faceserver.stylegan.sources import CheckpointError

PCI_DEVICES = Path("/sys/bus/pci/devices")
NVIDIA_VENDOR, DISPLAY_CLASS = "0x10de", "0x03"
WITHOUT_THE_GPU = "To do without the GPU, pass --device cpu."


class DeviceError(CheckpointError):
    """The card cannot be used; the message names the remedy."""


class DeviceLost(DeviceError):
    """The card failed at work. CUDA stays broken for the rest of the process."""


@dataclass(frozen=True)
class Card:
    """None stands for what could not be found out."""

    name: str = "The NVIDIA card"
    driver: int | None = None  # its major version
    capability: float | None = None


@dataclass(frozen=True)
class Build:
    """One of PyTorch's builds for CUDA."""

    release: str
    tag: str
    cuda: int
    min_driver: int
    min_capability: float
    max_capability: float

    def has_kernels_for(self, card: Card) -> bool:
        return card.capability is None or self.min_capability <= card.capability <= self.max_capability

    def runs_on_driver_of(self, card: Card) -> bool:
        return card.driver is None or card.driver >= self.min_driver

    @property
    def command(self) -> str:
        return f"pip install torch=={self.release}+{self.tag} --index-url https://download.pytorch.org/whl/{self.tag}"


NEW_BUILD = Build(release="2.16.0", tag="cu132", cuda=13, min_driver=580, min_capability=7.5, max_capability=99.0)
# Later releases have no build for CUDA 12.
OLD_BUILD = Build(release="2.14.1", tag="cu126", cuda=12, min_driver=528, min_capability=5.0, max_capability=9.0)


def has_card() -> bool:
    """True even while its driver is not loaded. Windows has no PCI folder, but its driver brings nvidia-smi."""
    for device in PCI_DEVICES.glob("*"):
        with suppress(OSError):  # a sandbox may hide the details
            vendor = (device / "vendor").read_text().strip()
            if vendor == NVIDIA_VENDOR and (device / "class").read_text().startswith(DISPLAY_CLASS):
                return True
    return shutil.which("nvidia-smi") is not None


def ask_driver(index: int) -> Card:
    """The card as nvidia-smi sees it, which works with any torch."""
    driver = re.match(r"\d+", _query("driver_version", index))
    if driver is None:
        return Card()
    capability = re.fullmatch(r"\d+\.\d+", _query("compute_cap", index))  # old drivers lack this field
    return Card(
        name=_query("name", index) or Card.name,
        driver=int(driver[0]),
        capability=float(capability[0]) if capability else None,
    )


def _query(field: str, index: int) -> str:
    command = ["nvidia-smi", f"--id={index}", f"--query-gpu={field}", "--format=csv,noheader"]
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=10, check=True).stdout.strip()
    except OSError, subprocess.SubprocessError:
        return ""


def remedy(card: Card, *, torch_version: str, cuda_version: str | None, complaint: str) -> str:
    """Why CUDA did not start, and what mends it. `complaint` is what torch said."""
    builds = [build for build in (NEW_BUILD, OLD_BUILD) if build.has_kernels_for(card)]
    if not builds:
        return (
            f"{card.name} (compute capability {card.capability}) is too old for any build of torch. "
            f"Use a card with capability {OLD_BUILD.min_capability} or more."
        )
    if cuda_version is None:
        return f"This torch ({torch_version}) is a CPU-only build. {_install(builds, card)}"

    installed = NEW_BUILD if int(cuda_version.partition(".")[0]) >= NEW_BUILD.cuda else OLD_BUILD
    others = [build for build in builds if build != installed]
    if others and (installed not in builds or "no kernel image" in complaint):
        age = "old" if installed == NEW_BUILD else "new"
        return (
            f"{card.name} is too {age} for this torch, which is built for CUDA {cuda_version}. {_install(others, card)}"
        )
    if not installed.runs_on_driver_of(card) or re.search("driver.*(too old|insufficient)", complaint):
        advice = (
            f"The NVIDIA driver is too old for this torch, which is built for CUDA {cuda_version}. "
            f"Install driver {installed.min_driver} or later"
        )
        if OLD_BUILD in others and OLD_BUILD.runs_on_driver_of(card):
            return f"{advice}, or keep the driver and run:\n  {OLD_BUILD.command}"
        return f"{advice}."
    if "out of memory" in complaint:
        return "The GPU is out of memory. End the programs that nvidia-smi lists, or name another card with --device."
    return (
        f"CUDA does not start: {complaint}\nCheck the driver with nvidia-smi: it must be version "
        f"{installed.min_driver} or later, and needs a reboot after an update. Check too that CUDA_VISIBLE_DEVICES "
        "does not hide the card, and that a container is given it."
    )


def _install(builds: list[Build], card: Card) -> str:
    """Advice on the first of these builds that the driver can run, or else on the driver as well."""
    for build in builds:
        if build.runs_on_driver_of(card):
            return f"Install the build that fits:\n  {build.command}"
    build = builds[0]
    return f"Install NVIDIA driver {build.min_driver} or later, and the build that fits:\n  {build.command}"


@contextmanager
def card_errors() -> Iterator[None]:
    """Turns torch's errors from a card at work into `DeviceError`. Their types differ by library, so the text tells."""
    try:
        yield
    except RuntimeError as error:
        complaint = str(error).strip().partition("\n")[0]
        if not re.search(r"\b(CUDA|cuDNN|CUDNN_|CUBLAS_|cublas)", complaint):
            raise
        if re.search("out of memory|ALLOC_FAILED", complaint):
            raise DeviceError(
                "The GPU is out of memory. End the other programs that nvidia-smi lists, or name another card with "
                f"--device cuda:N. {WITHOUT_THE_GPU}"
            ) from None
        raise DeviceLost(lost_message(complaint)) from None


def lost_message(cause: str) -> str:
    return (
        f"The GPU failed ({cause}), which only a new process clears. Run the command again. If it recurs, reboot, "
        "look for Xid errors in the system's log, and run `faceserver check`."
    )
