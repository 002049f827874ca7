"""The shape and the skin of each fruit.

A fruit lives in its own frame: centred, y pointing down, about one unit in radius.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Floats = NDArray[np.floating]


@dataclass(frozen=True)
class Solid:
    """A rounded object as the camera sees it."""

    # Height above the picture plane, squared: 1 - x² - y² for a ball. It is negative outside the
    # outline and smooth across it, so one gradient gives both normals and anti-aliased edges.
    bulge: Floats
    colour: Floats
    gloss: float = 0.3
    bumps: Floats | float = 0.0
    is_flesh: bool = True


def rgb(code: str) -> Floats:
    """Turn a hex colour into linear light."""
    return (np.array(list(bytes.fromhex(code)), np.float32) / 255) ** 2.2


def mix(base: Floats, paint: Floats, amount: Floats) -> Floats:
    return base + (paint - base) * np.clip(amount, 0, 1)[..., None]


def spot(x: Floats, y: Floats, width: float, height: float) -> Floats:
    """A soft blob: 1 at the origin, fading to 0."""
    blob: Floats = np.exp(-np.minimum((x / width) ** 2 + (y / height) ** 2, 30))
    return blob


def turn(x: Floats, y: Floats, angle: float) -> tuple[Floats, Floats]:
    """Give the coordinates in a frame that is turned clockwise by `angle`."""
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    return cos * x + sin * y, cos * y - sin * x


def noise(x: Floats, y: Floats, rng: Generator) -> Floats:
    """Smooth noise in -1..1 with features about one unit wide."""
    size = 64
    grid = rng.uniform(-1, 1, (size, size)).astype(np.float32)
    u, v = x % 1, y % 1
    u, v = u * u * (3 - 2 * u), v * v * (3 - 2 * v)
    left, top = np.floor(x).astype(int) % size, np.floor(y).astype(int) % size
    upper = grid[top - 1, left - 1] * (1 - u) + grid[top - 1, left] * u
    lower = grid[top, left - 1] * (1 - u) + grid[top, left] * u
    blended: Floats = upper * (1 - v) + lower * v
    return blended


def peel(x: Floats, y: Floats, rng: Generator) -> Floats:
    """The fine pits of a citrus peel."""
    u, v = turn(x, y, 0.6)
    return 0.0011 * (noise(27 * x, 27 * y, rng) + noise(34 * u, 34 * v, rng))


def stem(x: Floats, y: Floats, length: float, rng: Generator) -> Solid:
    """A stalk that grows upwards from the origin."""
    along = -y / length
    across = x - rng.uniform(-0.16, 0.16) * along**2
    width = 0.036 + 0.018 * along**2
    bulge = width**2 * (1 - np.minimum((2 * along - 1) ** 8, 4)) - across**2
    return Solid(bulge, mix(rgb("4a2c17"), rgb("8f6a3c"), along), gloss=0.05, is_flesh=False)


def leaf(x: Floats, y: Floats, rng: Generator) -> Solid:
    """A leaf that grows from the origin, up and to one side."""
    along, across = turn(x if rng.random() < 0.6 else -x, y, -rng.uniform(0.4, 0.65))
    along = along / rng.uniform(0.8, 0.92)
    across = across + 0.3 * along * (1 - along)
    width = 0.84 * along * (1 - along) * (1.2 - 0.4 * np.clip(along, 0, 1))
    colour = mix(rgb("256b35"), rgb("4c9a45"), 0.45 - 0.35 * np.tanh(40 * across) + 0.2 * along)
    veins = np.cos(22 * (along - 1.2 * np.abs(across))) ** 16
    colour = mix(colour, rgb("8fc46f"), 0.16 * veins + 0.7 * spot(across, along, 0.011, 1.0))
    return Solid(0.05 * (width - np.hypot(across, 0.004)), colour, gloss=0.08, is_flesh=False)


def apple(x: Floats, y: Floats, rng: Generator) -> list[Solid]:
    taper = 1.03 - 0.09 * np.tanh(1.5 * y)
    bulge = 1 - (x / taper) ** 2 - (y / 0.97) ** 2
    bulge = bulge - 0.2 * spot(x, y + 1, 0.3, 0.3) - 0.16 * spot(x, y - 1, 0.3, 0.22)
    meridian = x / np.sqrt(np.maximum(1.1 - y**2, 0.1))
    streaks = noise(15 * meridian, 1.5 * y, rng) + 0.6 * noise(36 * meridian, 4 * y, rng)
    blush = spot(x - rng.uniform(-0.7, 0.7), y + 0.4, 0.7, 0.8)
    colour = mix(rgb("c9182b"), rgb("f2803c"), 0.04 + blush * (0.3 + 0.2 * streaks))
    colour = mix(colour, rgb("c9a83c"), spot(x, y + 0.72, 0.3, 0.12))
    colour = mix(colour, rgb("3d2410"), 1.1 * spot(x, y + 0.68, 0.16, 0.065))
    body = Solid(bulge, colour, gloss=0.5, bumps=-0.1 * spot(x, y + 0.68, 0.3, 0.14))
    return [leaf(x, y + 0.88, rng), body, stem(x, y + 0.66, 0.54, rng)]


def banana(x: Floats, y: Floats, rng: Generator) -> list[Solid]:
    bend = rng.uniform(1.35, 1.7)
    x = x if rng.random() < 0.5 else -x
    above = y + bend - 0.55
    along = np.arctan2(x, above) * bend / 1.45
    across = np.hypot(x, above) - bend
    flesh = 0.125 * np.maximum(1 - along**4, 0) ** 1.5
    stalk = 0.006 * (1 - np.minimum(((along - 0.09) / 1.11) ** 40, 4))
    ridges = spot(across - 0.4 * np.sqrt(flesh), along, 0.03, 2)
    ridges = ridges + spot(across + 0.45 * np.sqrt(flesh), along, 0.03, 2)
    colour = mix(rgb("fbd848"), rgb("cf9f2a"), 0.3 * ridges + 0.1 * noise(5 * x, 5 * y, rng))
    colour = mix(colour, rgb("8a5a22"), 3 * (noise(24 * x, 24 * y, rng) - 0.84))
    colour = mix(colour, rgb("93ab36"), 3 * (np.abs(along) - 0.7))
    colour = mix(colour, rgb("46301a"), 20 * (np.abs(along - 0.09) - 1.01))
    return [Solid(flesh + stalk - across**2, colour, gloss=0.12, bumps=0.005 * ridges)]


def blueberry(x: Floats, y: Floats, rng: Generator) -> list[Solid]:
    bloom = 0.45 + 0.18 * noise(2.5 * x, 2.5 * y, rng) + 0.08 * noise(9 * x, 9 * y, rng)
    colour = mix(rgb("27439a"), rgb("5f88d8"), bloom)
    u, v = x - rng.uniform(-0.25, 0.25), (y + 0.42) * 1.4
    crown = np.hypot(u, v) / (0.27 + 0.04 * np.cos(5 * np.arctan2(v, u) + rng.uniform(0, 6)))
    colour = mix(colour, rgb("161f4d"), 6 * (1 - crown))
    rim = 0.035 * np.exp(-np.minimum(14 * (crown - 1.08) ** 2, 30))
    return [Solid(1 - x**2 - (y / 0.92) ** 2, colour, gloss=0.12, bumps=rim)]


def citrus(x: Floats, y: Floats, length: float, tips: float) -> Floats:
    """The bulge of an oval with a point at each end."""
    points = spot(x - length, y, 0.42, 0.2) + 0.6 * spot(x + length, y, 0.36, 0.2)
    oval: Floats = 1 - (x / length) ** 2 - (y / 0.88) ** 2
    return 0.8 * (oval + tips * points)


def lemon(x: Floats, y: Floats, rng: Generator) -> list[Solid]:
    colour = mix(rgb("ffe12b"), rgb("f7c410"), 0.3 + 0.3 * noise(2 * x, 2 * y, rng))
    body = Solid(citrus(x, y, 1.14, 0.33), colour, bumps=peel(x, y, rng))
    return [leaf(x + 0.3, y + 0.74, rng), body]


def lime(x: Floats, y: Floats, rng: Generator) -> list[Solid]:
    colour = mix(rgb("4fa51f"), rgb("93cc2f"), 0.4 - 0.25 * y + 0.25 * noise(2 * x, 2 * y, rng))
    return [Solid(citrus(x, y, 1.02, 0.16), colour, gloss=0.35, bumps=peel(x, y, rng))]


def orange(x: Floats, y: Floats, rng: Generator) -> list[Solid]:
    colour = mix(rgb("ff9314"), rgb("f5740a"), 0.4 + 0.3 * noise(2 * x, 2 * y, rng))
    colour = mix(colour, rgb("55601e"), 5 * spot(x, y + 0.84, 0.06, 0.028))
    bumps = peel(x, y, rng) - 0.04 * spot(x, y + 0.82, 0.2, 0.08)
    body = Solid(1 - x**2 - (y / 0.97) ** 2, colour, bumps=bumps)
    return [leaf(x, y + 0.96, rng), body, stem(x, y + 0.83, 0.22, rng)]


def plum(x: Floats, y: Floats, rng: Generator) -> list[Solid]:
    bulge = 1 - (x / 0.92) ** 2 - y**2 - 0.14 * spot(x, y + 1, 0.22, 0.25)
    seam = spot(x - rng.uniform(0.3, 0.5) * (1 - (y / 0.95) ** 2), y + 0.3, 0.06, 0.9)
    bloom = 0.35 + 0.22 * noise(2 * x, 2 * y, rng) + 0.06 * noise(10 * x, 10 * y, rng)
    colour = mix(mix(rgb("6b1a5e"), rgb("a04a9c"), bloom), rgb("3f0f3c"), 0.45 * seam)
    return [stem(x, y + 0.88, 0.4, rng), Solid(bulge, colour, gloss=0.4, bumps=-0.02 * seam)]


FRUIT: dict[str, Callable[[Floats, Floats, Generator], list[Solid]]] = {
    kind.__name__: kind for kind in (apple, banana, blueberry, lemon, lime, orange, plum)
}
