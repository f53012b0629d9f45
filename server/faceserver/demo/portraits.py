"""Shaded portraits drawn from twelve factors: what the bundled generator is trained to reproduce.

Coordinates run from -1 to 1, with y downwards and the eyes at y = 0. Factors are in SD units.
"""

import torch
from torch import Tensor

FACTORS = (
    "skin", "face_width", "face_length", "forehead", "eyes", "eyebrows",
    "jaw", "lips", "cheekbones", "eyelids", "nose", "hair",
)  # fmt: skip


def draw(factors: Tensor, size: int) -> Tensor:
    """(n, 12) -> (n, 3, size, size) in [-1, 1]."""
    portrait = _Portrait(factors, size)
    portrait.draw_body()
    portrait.draw_face()
    portrait.draw_eyes()
    portrait.draw_mouth()
    portrait.draw_fringe()
    return portrait.image.clamp(0, 1) * 2 - 1


def _rgb(red: float, green: float, blue: float) -> Tensor:
    return torch.tensor([red, green, blue]).view(1, 3, 1, 1)


def _bump(x: Tensor, y: Tensor, width: Tensor | float, height: Tensor | float) -> Tensor:
    return torch.exp(-((x / width) ** 2)) * torch.exp(-((y / height) ** 2))


class _Portrait:
    def __init__(self, factors: Tensor, size: int) -> None:
        self.f = f = {name: factors[:, i].view(-1, 1, 1, 1) for i, name in enumerate(FACTORS)}
        axis = (torch.arange(size) + 0.5) / size * 2 - 1
        self.pixel = 1.8 / size
        self.x, self.y = 0.9 * axis.view(1, 1, 1, -1), 0.9 * axis.view(1, 1, -1, 1) + 0.04
        self.side = self.x.abs()
        self.width = 0.46 + 0.026 * f["face_width"]
        self.chin = 0.66 + 0.036 * f["face_length"]
        self.nose_y, self.mouth_y = 0.39 * self.chin, 0.615 * self.chin
        self.eye_x = 0.205 + 0.006 * f["face_width"]
        self.skin = _rgb(0.875, 0.70, 0.595) + f["skin"] * _rgb(0.036, 0.052, 0.058)
        self.hair = _rgb(0.22, 0.145, 0.11) + f["hair"] * _rgb(0.045, 0.028, 0.014)
        backdrop = _rgb(0.70, 0.72, 0.75) - 0.07 * (self.x**2 + self.y**2)
        self.image = backdrop.expand(len(factors), -1, -1, -1)

    def inside(self, distance: Tensor, softness: float = 1) -> Tensor:
        """Anti-aliased coverage of the region where `distance` is negative."""
        return torch.sigmoid(-distance * (3.2 / self.pixel / softness))

    def paint(self, colour: Tensor, coverage: Tensor) -> None:
        self.image = torch.lerp(self.image, colour, coverage)

    def hair_colour(self) -> Tensor:
        radius = torch.hypot(self.x, self.y + 0.1)
        sheen = torch.exp(-(((radius - 0.6) / 0.055) ** 2)) * torch.sigmoid(-(self.y + 0.2) * 8)
        parting = _bump(self.x, self.y + 0.62, 0.02, 0.2)
        return self.hair * (1 + sheen * (0.75 - 0.6 * self.x) - 0.7 * parting - 0.2 * self.y)

    def draw_body(self) -> None:
        x, y, side = self.x, self.y, self.side
        height = torch.where(y < -0.1, (y + 0.1).abs() / 0.7, ((y + 0.1) / 0.86).abs() ** 3)
        self.outline = (torch.hypot(x / (self.width + 0.135), height) - 1) * 0.6
        self.paint(self.hair_colour() * (1 - 0.5 * _bump(x, y - 0.6, 0.42, 0.4)), self.inside(self.outline, 1.5))
        neck = 0.2 + 0.01 * self.f["face_width"] + 0.35 * torch.sigmoid((y - 0.92) * 20)
        shadow = torch.sigmoid((self.chin + 0.08 - 2.2 * x**2 - y) * 22)
        shade = 0.93 - shadow * _rgb(0.2, 0.24, 0.25) - 0.16 * (x / neck) ** 2 - 0.1 * x
        self.paint(self.skin * shade, self.inside(side - neck) * (y > 0.2))
        shirt = self.inside(0.76 + 0.2 * side**2 + 0.05 * side - y) * self.inside(1.04 - 3.4 * x**2 - y)
        self.paint(_rgb(0.27, 0.38, 0.52) * (1 - 0.15 * x), shirt)

    def draw_face(self) -> None:
        f, x, y, side = self.f, self.x, self.y, self.side
        width = self.width * (1 + (0.012 + 0.016 * f["cheekbones"]) * torch.exp(-(((y - 0.16) / 0.15) ** 2)))
        power = torch.where(y > 0, 2.12 * torch.exp(0.125 * f["jaw"]), 2.6)
        height = torch.where(y > 0, y / self.chin, -y / 0.72)
        radius = ((side / width) ** power.clamp(min=1.75) + height**power + 1e-6) ** (1 / power)
        ear = torch.hypot((side - self.width - 0.005 + 0.15 * (y - 0.1)) / 0.05, (y - 0.1) / 0.11)
        self.paint(self.skin * _rgb(0.74, 0.66, 0.64) * (1 + 0.15 * ear.clamp(max=1)), self.inside((ear - 1) * 0.05))

        nose_width = 0.052 + 0.005 * f["nose"]
        cheeks = _bump(side - 0.6 * self.width, y - 0.21, 0.13, 0.1)
        depth = (
            0.34 * (1.12 - radius.clamp(max=1.02) ** 2.4).sqrt()
            + 0.030 * _bump(x, y - self.nose_y + 0.12, 0.8 * nose_width, 0.14)
            + 0.032 * _bump(x, y - self.nose_y + 0.025, nose_width, 0.048)
            + 0.014 * _bump(side - 1.2 * nose_width, y - self.nose_y + 0.005, 0.028, 0.03)
            - 0.022 * _bump(side - self.eye_x + 0.02, y + 0.02, 0.13, 0.085)
            + (0.014 + 0.006 * f["cheekbones"]) * cheeks
            + 0.012 * _bump(x, y - self.chin + 0.1, 0.11, 0.06)
        )
        slope_y, slope_x = torch.gradient(depth, spacing=self.pixel, dim=(2, 3))
        light = (0.28 * slope_x + 0.3 * slope_y + 0.91) * (1 + slope_x**2 + slope_y**2).rsqrt()
        colour = self.skin * (1 + (light - 0.85) * _rgb(0.36, 0.46, 0.5)) * (1 - cheeks * _rgb(0, 0.085, 0.06))
        self.paint(colour, self.inside((radius - 1) * 0.5))
        nostrils = _bump(side - 0.85 * nose_width, y - self.nose_y - 0.018, 0.021, 0.011)
        self.paint(self.skin * _rgb(0.5, 0.36, 0.33), 0.75 * nostrils)

    def draw_eyes(self) -> None:
        f, y = self.f, self.y
        half_width, opening = 0.093 + 0.006 * f["eyes"], 0.043 + 0.0062 * f["eyes"] + 0.002 * f["eyelids"]
        across = (self.side - self.eye_x) / half_width
        arch, level = 1 - across**2, 0.008 - 0.009 * across
        upper, lower = level - opening * arch, level + 0.55 * opening * arch
        crease = upper - 0.02 - 0.004 * f["eyelids"]
        fold = torch.exp(-(((y - crease) / 0.009) ** 2) - across**6) * (0.36 + 0.12 * f["eyelids"]).clamp(min=0)
        self.paint(self.skin * _rgb(0.6, 0.48, 0.45), fold)

        iris_radius = 0.04 + 0.0028 * f["eyes"]
        radius = torch.hypot(self.side - self.eye_x + 0.003, y + 0.004)
        eye = _rgb(0.95, 0.93, 0.92) * (1 - 0.2 * across.clamp(-1, 1) ** 2)
        iris = _rgb(0.3, 0.18, 0.11) * (1 + 9 * y.clamp(-0.05, 0.05)) * (1 - 0.8 * self.inside(radius - 0.017))
        eye = torch.lerp(eye, iris, self.inside(radius - iris_radius))
        glint = _bump(self.side - self.eye_x + 0.003 + 0.013 * self.x.sign(), y + 0.015, 0.01, 0.01)
        self.paint(eye + 0.9 * glint, self.inside(upper - y) * self.inside(y - lower) * self.inside(-arch * 0.05))
        lashes = self.inside((y - upper).abs() - 0.007 - 0.003 * across.clamp(-1, 1))
        self.paint(_rgb(0.11, 0.07, 0.07), lashes * self.inside(((across - 0.08).abs() - 1.06) * half_width))
        self.paint(self.skin * 0.6, 0.45 * torch.exp(-(((y - lower) / 0.007) ** 2) - across**6))

        along = ((self.side - self.eye_x - 0.012) / 0.125).clamp(-1.5, 1.5)
        line = -0.142 + 0.009 * f["eyebrows"] + (0.024 - 0.005 * f["eyebrows"]) * (along - 0.2) ** 2 - 0.008 * along
        thickness = (0.0165 + 0.0042 * f["eyebrows"]) * (1 - 0.3 * along - 0.25 * along**2)
        brow = self.inside((y - line).abs() - thickness, 1.7) * self.inside((along.abs() - 1) * 0.125, 3.5)
        self.paint(self.hair * 1.1, brow * (0.8 + 0.06 * f["eyebrows"]).clamp(max=1))

    def draw_mouth(self) -> None:
        lips, y = self.f["lips"], self.y
        across = (self.x / (0.135 + 0.007 * lips)).clamp(-1.5, 1.5)
        arch = 1 - across**2
        line = self.mouth_y - (0.018 + 0.003 * lips) * across**2
        fullness = 1 + 0.18 * lips
        upper = line - fullness * (0.033 * arch - 0.009 * torch.exp(-((across / 0.18) ** 2)))
        lower = line + fullness * 0.046 * arch
        gloss = _bump(across + 0.1, y - line - 0.02 * fullness, 0.45, 0.012)
        tint = self.skin * (_rgb(0.87, 0.58, 0.66) - lips * _rgb(0, 0.035, 0.025))
        colour = tint * (1 - 0.1 * self.inside(y - line)) + 0.11 * gloss
        self.paint(colour, self.inside(upper - y, 1.3) * self.inside(y - lower, 1.3))
        self.paint(_rgb(0.36, 0.16, 0.16), 0.75 * torch.exp(-(((y - line) / 0.007) ** 2) - (across / 1.05) ** 10))

    def draw_fringe(self) -> None:
        top = 0.5 + 0.045 * self.f["forehead"]
        power = 1.9 + 0.1 * self.f["forehead"]
        radius = (
            (self.side / (self.width + 0.005)) ** power + ((0.04 - self.y).clamp(min=0) / top / 1.08) ** power
        ) ** (1 / power)
        above_ears = torch.sigmoid(-(self.y - 0.02) * 60) * self.inside(self.outline + 0.03)
        self.paint(self.skin * 0.55, 0.4 * self.inside((0.97 - radius) * 0.5, 6) * above_ears)
        self.paint(self.hair_colour(), self.inside((1 - radius) * 0.5, 1.6) * above_ears)
