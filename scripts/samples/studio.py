"""Lights fruit on a paper backdrop and records which fruit covers each pixel."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from fruit import FRUIT, Floats, Solid, mix, spot, turn
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image

MASK_LABELS = ["background", *FRUIT]

# How far a fruit, its leaf and its shadow reach from its centre, in radii.
REACH = 2.1


@dataclass(frozen=True)
class Placement:
    """One fruit in a scene. The centre and the radius are in units of the picture's height."""

    kind: str
    x: float
    y: float
    radius: float
    tilt: float = 0.0


@dataclass(frozen=True)
class Scene:
    picture: Image.Image
    classes: Image.Image


def render(
    placements: Iterable[Placement], paper: Floats, size: tuple[int, int], rng: Generator
) -> Scene:
    width, height = size
    y, x = (np.indices((height, width), np.float32) + 0.5) / height
    glow = spot(x - rng.uniform(0.3, 0.5) * width / height, y - 0.4, 0.85, 0.75)
    canvas = mix(0.86 * paper**1.25, 0.2 + 0.8 * paper, glow)
    classes = np.zeros((height, width), np.uint8)

    for fruit in sorted(placements, key=lambda fruit: fruit.y + fruit.radius):
        window = _span(fruit.y, fruit.radius, height), _span(fruit.x, fruit.radius, height)
        u, v = (x[window] - fruit.x) / fruit.radius, (y[window] - fruit.y) / fruit.radius
        pixel = 1 / (fruit.radius * height)
        solids = FRUIT[fruit.kind](*turn(u, v, fruit.tilt), rng)
        flesh = next(solid.bulge > 0 for solid in solids if solid.is_flesh)

        canvas[window] = mix(canvas[window], 0.16 * canvas[window] * paper, _shadow(u, v, flesh))
        for solid in solids:
            colour, cover = _shade(solid, paper, pixel)
            canvas[window] = mix(canvas[window], colour, cover)
            classes[window][cover > 0.5] = 0
        classes[window][flesh] = MASK_LABELS.index(fruit.kind)

    pixels = np.round(255 * np.clip(canvas, 0, 1) ** (1 / 2.2)).astype(np.uint8)
    return Scene(Image.fromarray(pixels), Image.fromarray(classes))


def _span(centre: float, radius: float, scale: int) -> slice:
    start, stop = centre - REACH * radius, centre + REACH * radius
    return slice(max(int(start * scale), 0), int(stop * scale))


def _shadow(x: Floats, y: Floats, flesh: NDArray[np.bool_]) -> Floats:
    """A dark patch where the fruit touches the paper, and a soft one away from the light."""
    floor = float(y.max(where=flesh, initial=0.8))
    contact = spot(x - 0.06, y - floor + 0.05, 0.6, 0.13)
    cast = spot(x - 0.3, y - floor + 0.14, 1.0, 0.34)
    light: Floats = (1 - 0.9 * contact) * (1 - 0.75 * cast**1.5)
    return 1 - light


def _shade(solid: Solid, paper: Floats, pixel: float) -> tuple[Floats, Floats]:
    """Give the lit colour of a solid and how much of each pixel it covers."""
    slope_y, slope_x = np.gradient(solid.bulge, pixel)
    cover = 0.5 + solid.bulge / (pixel * np.hypot(slope_x, slope_y) + 1e-9)

    height = np.sqrt(np.maximum(solid.bulge, 1e-6))
    bump_y, bump_x = np.gradient(solid.bumps + np.zeros_like(height), pixel)
    normal = np.stack([-slope_x / 2 - bump_x * height, -slope_y / 2 - bump_y * height, height])
    right, down, front = normal / np.linalg.norm(normal, axis=0)

    key = np.clip(0.25 + 0.78 * (-0.45 * right - 0.55 * down + 0.7 * front), 0, 1)
    bounce = np.clip(0.8 * down + 0.5 * right, 0, 1) ** 2 * (1 - front)
    mirror = np.clip(-0.34 * right - 0.41 * down + 0.846 * front, 0.5, 1)
    shine = solid.gloss * (0.9 * mirror**90 + 0.2 * mirror**14)
    rim = 0.12 * (1 - front) ** 3

    # Light that scatters under the skin makes the shaded side richer in colour, not greyer.
    skin = mix(0.3 * solid.colour**1.25, 1.05 * solid.colour, key**1.4)
    skin = skin + 0.45 * bounce[..., None] * paper * solid.colour
    return mix(mix(skin, paper, rim), np.ones(3, np.float32), shine), cover
