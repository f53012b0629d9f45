"""The fast way to draw one face: what `Network.synthesize` computes, without gradients.

Modulation and gains are folded into each face's weights, activations are channels-last and changed in place, and on
the CPU large layers are drawn in strips that stay in the cache. Faces are drawn one at a time, so that a face's
pixels never depend on what else was asked for.
"""

import math
from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from faceserver.stylegan.network import GAIN, SLOPE, Network, blur_kernel, upsample

STRIP_BYTES = 4 << 20
MIN_STRIP_ROWS = 64  # each strip redraws 8 rows of its neighbours
LAST = torch.channels_last


class Renderer:
    def __init__(self, network: Network, dtype: torch.dtype) -> None:
        self.network, self.dtype = network, dtype
        self.on_cpu = network.const.device.type == "cpu"
        convs = network.convs
        self.const = network.const[None].to(dtype, memory_format=LAST)
        # A transposed convolution takes its weights as (in, out, k, k).
        self.weights = [
            (conv.weight.transpose(0, 1) if index % 2 else conv.weight).contiguous(memory_format=LAST)
            for index, conv in enumerate(convs)
        ]
        self.energies = [conv.weight.square().sum((2, 3)) for conv in convs]  # (out, in)
        self.biases = [(GAIN * conv.bias).to(dtype) for conv in convs]
        self.noises = [(GAIN * conv.noise_strength * conv.noise).to(dtype)[None, None] for conv in convs]
        self.blurs = {index: blur_kernel(len(convs[index].bias), self.const) for index in range(1, len(convs), 2)}
        self.draw: Callable[[Tensor], Tensor] = self._draw if self.on_cpu else self._captured()

    def _draw(self, ws: Tensor) -> Tensor:
        """(layers, w_dim) -> float32 (H, W, 3) in about [-1, 1]."""
        x = self._activate(F.conv2d(self.const, self._weight(0, ws), self.biases[0], padding=1), 0, 0)
        image = self._colour(x, self._rgb_weight(0, ws), 0)
        for block in range(1, len(self.network.rgbs)):
            x, image = self._block(block, x, upsample(image), ws)
        return image[0].permute(1, 2, 0)

    def _block(self, block: int, x: Tensor, image: Tensor, ws: Tensor) -> tuple[Tensor, Tensor]:
        up, same = 2 * block - 1, 2 * block
        up_weight, same_weight, rgb_weight = self._weight(up, ws), self._weight(same, ws), self._rgb_weight(block, ws)
        size, channels = 4 << block, len(same_weight)
        rows = max(MIN_STRIP_ROWS, STRIP_BYTES // (size * channels * x.element_size()) // 2 * 2)
        whole = rows >= size or not self.on_cpu
        keep = not whole and block < len(self.network.rgbs) - 1
        out = self._buffer(channels, size) if keep else x
        for top in range(0, 1 if whole else size, rows):
            bottom = size if whole else min(top + rows, size)
            first = max(top // 2 - 2, 0)
            y = F.conv_transpose2d(x[:, :, first : bottom // 2 + 2], up_weight, stride=2)
            y = F.conv2d(y, self.blurs[up], self.biases[up], padding=1, groups=len(self.biases[up]))
            above = max(top - 1, 0)  # the next convolution needs one more row on each side
            y = self._activate(y[:, :, above - 2 * first : bottom + 1 - 2 * first], up, above)
            at_edge = top == 0 or bottom == size
            y = F.conv2d(y, same_weight, self.biases[same], padding=(int(at_edge), 1))
            y = self._activate(y[:, :, top - above :][:, :, : bottom - top] if at_edge else y, same, top)
            image[:, :, top:bottom] += self._colour(y, rgb_weight, block)
            if keep:
                out[:, :, top:bottom] = y
        return out if keep else y, image

    def _weight(self, index: int, ws: Tensor) -> Tensor:
        style = self.network.convs[index].style(ws[index])
        scale = GAIN * (self.energies[index] @ style.square() + 1e-8).rsqrt()
        factor = torch.outer(style, scale) if index % 2 else torch.outer(scale, style)
        return (self.weights[index] * factor[:, :, None, None]).to(self.dtype)

    def _rgb_weight(self, block: int, ws: Tensor) -> Tensor:
        rgb = self.network.rgbs[block]
        return (rgb.weight * rgb.style(ws[2 * block + 1])[:, None, None]).to(self.dtype)

    def _activate(self, x: Tensor, index: int, top: int) -> Tensor:
        x += self.noises[index][:, :, top : top + x.shape[2]]
        return self._clamp(F.leaky_relu_(x, SLOPE))

    def _colour(self, x: Tensor, weight: Tensor, block: int) -> Tensor:
        colour = F.conv2d(x, weight).to(torch.float32, memory_format=torch.contiguous_format)
        return self._clamp(colour.add_(self.network.rgbs[block].bias[:, None, None]))

    def _clamp(self, x: Tensor) -> Tensor:
        return x if self.network.clamp is None else x.clamp_(-self.network.clamp, self.network.clamp)

    def _buffer(self, channels: int, size: int) -> Tensor:
        """numpy asks the kernel for huge pages, which saves most of the page faults of a fresh torch buffer."""
        shape = (1, size, size, channels)
        memory = torch.from_numpy(np.empty(math.prod(shape) * self.dtype.itemsize, np.uint8))
        return memory.view(self.dtype).view(shape).permute(0, 3, 1, 2)

    def _captured(self) -> Callable[[Tensor], Tensor]:
        """`_draw` as one CUDA graph: a face is hundreds of small kernels, each with the cost of a launch."""
        network, graph = self.network, torch.cuda.CUDAGraph()
        ws = network.const.new_zeros(network.layers, network.w_dim)
        # TF32 would make "float32" inexact, and autotuning could pick other kernels after a restart.
        exact = torch.backends.cudnn.flags(enabled=True, benchmark=False, deterministic=True, allow_tf32=False)
        with torch.cuda.device(ws.device), torch.no_grad(), exact:
            warm_up = torch.cuda.Stream()
            warm_up.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(warm_up):
                self._draw(ws)
            torch.cuda.current_stream().wait_stream(warm_up)
            with torch.cuda.graph(graph, stream=warm_up, capture_error_mode="thread_local"):
                image = self._draw(ws)

        def replay(new_ws: Tensor) -> Tensor:
            with torch.cuda.device(ws.device):
                ws.copy_(new_ws)
                graph.replay()
                return image.clone()

        return replay
