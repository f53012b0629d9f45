"""Drawn portraits, and the landmark model that finds their faces."""

import importlib.util
from pathlib import Path

import torch
from PIL import Image

from faceserver.demo.portraits import draw
from faceserver.space.alignment import LANDMARKS

MODEL = Path(importlib.util.find_spec("face_recognition_models").origin).parent / "models" / LANDMARKS.name


def portrait(seed=0, size=300):
    factors = 0.6 * torch.randn(1, 12, generator=torch.Generator().manual_seed(seed))
    return Image.fromarray((draw(factors, size)[0] * 127.5 + 128).clamp(0, 255).byte().permute(1, 2, 0).numpy())
