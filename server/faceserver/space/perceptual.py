"""How different two images look: distances between unit-length VGG16 features (Zhang et al. 2018, unweighted)."""

from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from safetensors import safe_open
from torch import Tensor

from faceserver.files.download import Download

VGG16 = Download(
    "vgg16.safetensors",
    "https://huggingface.co/timm/vgg16.tv_in1k/resolve/main/model.safetensors",
    "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
    "Downloading VGG16 (553 MB; torchvision's ImageNet weights, BSD-3-Clause).",
)
STAGES = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))  # the numbers of the convolutions in the file
MAX_SIZE = 256


def reduced(images: Tensor) -> Tensor:
    """At the size at which images are compared."""
    return F.avg_pool2d(images, images.shape[-1] // MAX_SIZE) if images.shape[-1] > MAX_SIZE else images


class Perceptual:
    def __init__(self, path: Path, device: torch.device, dtype: torch.dtype = torch.float32) -> None:
        with safe_open(path, "pt") as file:
            self._convs = {
                number: (
                    file.get_tensor(f"features.{number}.weight").to(device, dtype, memory_format=torch.channels_last),
                    file.get_tensor(f"features.{number}.bias").to(device, dtype),
                )
                for stage in STAGES
                for number in stage
            }
        self._dtype = dtype
        self._mean = torch.tensor([0.485, 0.456, 0.406], device=device)[:, None, None] * 2 - 1
        self._sd = torch.tensor([0.229, 0.224, 0.225], device=device)[:, None, None] * 2

    def activations(self, images: Tensor) -> list[Tensor]:
        """(n, 3, H, W) in [-1, 1] -> for each stage, (n, places, channels)."""
        x = ((reduced(images) - self._mean) / self._sd).to(self._dtype, memory_format=torch.channels_last)
        stages: list[Tensor] = []
        for stage in STAGES:
            x = F.max_pool2d(x, 2) if stages else x
            for number in stage:
                x = F.relu_(F.conv2d(x, *self._convs[number], padding=1))
            stages.append(x.permute(0, 2, 3, 1).flatten(1, 2))
        return stages

    def features(self, images: Tensor) -> list[Tensor]:
        return [F.normalize(stage.float(), dim=2, eps=1e-4) for stage in self.activations(images)]

    def distance(self, images: Tensor, targets: list[Tensor]) -> Tensor:
        """(n,) from each image to the `features` of its target."""
        pairs = zip(self.activations(images), targets, strict=True)
        return torch.stack([_Distance.apply(stage, target) for stage, target in pairs]).sum(0)


class _Distance(torch.autograd.Function):
    """The mean of |x/|x| - target|². Its gradient is written out, which saves autograd most passes over memory."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, target: Tensor) -> Tensor:
        unit = x.to(torch.float32, copy=True)
        scale = 1 / torch.linalg.vector_norm(unit, dim=2, keepdim=True).clamp_(min=1e-4)
        cosine: Tensor = torch.linalg.vecdot(unit.mul_(scale), target)[..., None]
        gradient = unit.mul_(cosine).sub_(target).mul_(scale * (2 / x.shape[1]))
        ctx.save_for_backward(gradient.to(x.dtype))
        return (2 - 2 * cosine).mean((1, 2))

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor, None]:
        (gradient,) = ctx.saved_tensors
        return gradient * outer[0][:, None, None].to(gradient.dtype), None
