"""StyleGAN2 (Karras et al. 2020) as plain, differentiable functions of its weights.

Equalised-learning-rate gains are already folded into the weights here; `layouts` does that.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

SLOPE = 0.2
GAIN = math.sqrt(2)
FILTER_TAPS = (0.25, 0.75, 0.75, 0.25)


@dataclass(frozen=True)
class Layer:
    """A style-modulated convolution: 3×3 with noise in the trunk, 1×1 without on the way to RGB."""

    style_weight: Tensor  # (in, w_dim)
    style_bias: Tensor  # (in,)
    weight: Tensor  # (out, in, k, k)
    bias: Tensor  # (out,)

    def style(self, w: Tensor) -> Tensor:
        """(n, w_dim) -> (n, in)"""
        return F.linear(w, self.style_weight, self.style_bias)


@dataclass(frozen=True)
class Conv(Layer):
    noise: Tensor  # (size, size)
    noise_strength: Tensor  # ()


class Network:
    """A view of named tensors. Conv `i` reads style row `i` and upsamples if `i` is odd; RGB `j` reads row `2j + 1`."""

    def __init__(self, tensors: Mapping[str, Tensor]) -> None:
        def group(prefix: str) -> list[dict[str, Tensor]]:
            layers: dict[int, dict[str, Tensor]] = {}
            for name, tensor in tensors.items():
                if name.startswith(prefix + "."):
                    _, index, field = name.split(".")
                    layers.setdefault(int(index), {})[field] = tensor
            return [layers[index] for index in range(len(layers))]

        self.tensors = dict(tensors)
        self.mapping = [(layer["weight"], layer["bias"]) for layer in group("mapping")]
        self.convs = [Conv(**layer) for layer in group("conv")]
        self.rgbs = [Layer(**layer) for layer in group("rgb")]
        self.const = tensors["const"]  # (channels, 4, 4)
        self.clamp = float(tensors["clamp"]) if "clamp" in tensors else None
        self.z_dim: int = self.mapping[0][0].shape[1]
        self.w_dim: int = self.mapping[-1][0].shape[0]
        self.layers = len(self.convs) + 1
        self.resolution: int = 2 ** (len(self.rgbs) + 1)

    def to(self, device: torch.device) -> Network:
        return Network({name: tensor.to(device) for name, tensor in self.tensors.items()})

    def map(self, z: Tensor) -> Tensor:
        """(n, z_dim) -> (n, w_dim), without truncation."""
        x = z * (z.square().mean(1, keepdim=True) + 1e-8).rsqrt()
        for weight, bias in self.mapping:
            x = F.leaky_relu(F.linear(x, weight, bias), SLOPE) * GAIN
        return x

    def synthesize(
        self, ws: Tensor, noises: Sequence[Tensor] | None = None, dtype: torch.dtype = torch.float32
    ) -> Tensor:
        """(n, layers, w_dim) -> (n, 3, H, W) in about [-1, 1]. `noises` replaces the stored maps."""
        x = self.const.expand(len(ws), -1, -1, -1).to(dtype, memory_format=torch.channels_last)
        image: Tensor | None = None
        for index, conv in enumerate(self.convs):
            style = conv.style(ws[:, index])
            scale = GAIN * (style.square() @ conv.weight.square().sum((2, 3)).T + 1e-8).rsqrt()
            x = x * style[:, :, None, None].to(dtype)
            if index % 2:
                x = blur(F.conv_transpose2d(x, conv.weight.transpose(0, 1).to(dtype), stride=2))
            else:
                x = F.conv2d(x, conv.weight.to(dtype), padding=1)
            noise = (conv.noise if noises is None else noises[index]) * (GAIN * conv.noise_strength)
            x = torch.addcmul((GAIN * conv.bias[:, None, None]).to(dtype), x, scale[:, :, None, None].to(dtype))
            x = self._clamped(F.leaky_relu_(x.add_(noise.to(dtype)), SLOPE))
            if index % 2 == 0:
                rgb = self.rgbs[index // 2]
                weight = rgb.style(ws[:, index + 1])[:, :, None] * rgb.weight[:, :, 0, 0].T  # (n, in, 3)
                pixels = x.permute(0, 2, 3, 1).flatten(1, 2) @ weight.to(dtype)  # (n, H·W, 3)
                colour = self._clamped(pixels.float() + rgb.bias).view(len(x), *x.shape[2:], 3).permute(0, 3, 1, 2)
                image = colour if image is None else upsample(image) + colour
        assert image is not None
        return image

    def _clamped(self, x: Tensor) -> Tensor:
        return x if self.clamp is None else x.clamp(-self.clamp, self.clamp)


def conv_size(index: int) -> int:
    """The width of the picture that this convolution puts out: 4, 8, 8, 16, 16, ..."""
    return 4 << ((index + 1) // 2)


def blur_kernel(channels: int, like: Tensor) -> Tensor:
    taps = like.new_tensor(FILTER_TAPS)
    return torch.outer(taps, taps).expand(channels, 1, 4, 4).contiguous()


def blur(x: Tensor) -> Tensor:
    """The low-pass filter after a transposed convolution: (2s + 1)² -> (2s)²."""
    return F.conv2d(x, blur_kernel(x.shape[1], x), padding=1, groups=x.shape[1])


def upsample(image: Tensor) -> Tensor:
    """Twice the size by the same filter, which is bilinear interpolation with zeros beyond the edge."""
    return F.interpolate(F.pad(image, (1, 1, 1, 1)), scale_factor=2, mode="bilinear")[:, :, 2:-2, 2:-2]
