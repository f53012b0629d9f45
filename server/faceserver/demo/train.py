"""Makes the bundled generator: `python -m faceserver.demo.train OUT.safetensors`.

The mapping network is set, not trained: it makes w a linear function of twelve Gaussian factors with falling
variances, so that PCA of sampled latents finds them in order. The synthesis network is fitted to `portraits.draw`.
"""

import math
from pathlib import Path

import torch
import torch.nn.functional as F
import typer
from rich.progress import track
from safetensors.torch import save_file
from torch import Tensor

from faceserver.demo.portraits import FACTORS, draw
from faceserver.stylegan.network import GAIN, Network

CHANNELS = {4: 64, 8: 64, 16: 64, 32: 48, 64: 32, 128: 16}
SIZE = max(CHANNELS)
LATENT = 64
BATCH = 8
W_OFFSET = 4.0  # keeps the mapping's leaky ReLU in its linear half
FACTOR_SD = 0.86 ** torch.arange(len(FACTORS), dtype=torch.float32)


def trainable_tensors() -> dict[str, Tensor]:
    tensors = {"const": torch.randn(CHANNELS[4], 4, 4)}

    def add(name: str, inputs: int, outputs: int, kernel: int) -> None:
        tensors[f"{name}.style_weight"] = 0.3 * torch.randn(inputs, len(FACTORS))
        tensors[f"{name}.style_bias"] = torch.ones(inputs)
        tensors[f"{name}.weight"] = torch.randn(outputs, inputs, kernel, kernel) * (1 if kernel > 1 else 0.1)
        tensors[f"{name}.bias"] = torch.zeros(outputs)

    for block, (size, channels) in enumerate(CHANNELS.items()):
        if block:
            add(f"conv.{2 * block - 1}", CHANNELS[size // 2], channels, 3)
        add(f"conv.{2 * block}", channels, channels, 3)
        add(f"rgb.{block}", channels, 3, 1)
    return {name: tensor.requires_grad_() for name, tensor in tensors.items()}


def fixed_tensors(directions: Tensor) -> dict[str, Tensor]:
    mapping = F.pad(directions * FACTOR_SD, (0, LATENT - len(FACTORS)))
    tensors = {"mapping.0.weight": mapping / GAIN, "mapping.0.bias": torch.full((LATENT,), W_OFFSET / GAIN)}
    for index in range(2 * len(CHANNELS) - 1):
        size = 4 << ((index + 1) // 2)
        tensors[f"conv.{index}.noise"] = torch.randn(size, size)
        tensors[f"conv.{index}.noise_strength"] = torch.tensor(0.004)
    return tensors


def assemble(trainable: dict[str, Tensor], fixed: dict[str, Tensor], directions: Tensor) -> Network:
    """Applies the equalised-learning-rate gains, and turns styles of factors into styles of w."""
    tensors = {**fixed, **trainable}
    for name, tensor in trainable.items():
        if name.endswith(".weight"):
            tensors[name] = tensor / math.sqrt(tensor[0].numel())
        elif name.endswith(".style_weight"):
            tensors[name] = tensor / math.sqrt(len(FACTORS)) @ (directions / FACTOR_SD).T
            bias = name.replace("weight", "bias")
            tensors[bias] = trainable[bias] - W_OFFSET * tensors[name].sum(1)
    return Network(tensors)


def main(out: Path, steps: int = 10000) -> None:
    """Train the demo generator."""
    torch.manual_seed(0)
    directions = torch.linalg.qr(torch.randn(LATENT, len(FACTORS)))[0]
    directions *= directions.gather(0, directions.abs().argmax(0, keepdim=True)).sign()  # the signs that PCA picks
    trainable, fixed = trainable_tensors(), fixed_tensors(directions)
    optimiser = torch.optim.Adam(trainable.values(), betas=(0.9, 0.99), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.03, steps, pct_start=0.03, cycle_momentum=False)
    for step in track(range(1, steps + 1), "Training"):
        network = assemble(trainable, fixed, directions)
        factors = (1.35 * torch.randn(BATCH, len(FACTORS))).clamp(-2.8, 2.8)  # wide, to cover the box's corners
        w = (factors * FACTOR_SD) @ directions.T + W_OFFSET
        error = network.synthesize(w[:, None].expand(-1, network.layers, -1)) - draw(factors, SIZE)
        # Differences between neighbouring pixels keep eyes and lips sharp.
        loss = error.abs().mean() + 2 * (error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean())
        optimiser.zero_grad()
        torch.autograd.backward(loss + 4 * error.square().mean())
        optimiser.step()
        schedule.step()
        if step % 500 == 0 or step == steps:
            save_file({name: tensor.detach().contiguous() for name, tensor in network.tensors.items()}, out)


if __name__ == "__main__":
    typer.run(main)
