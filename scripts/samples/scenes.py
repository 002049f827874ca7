"""Arranges fruit: at random for training, and in fixed layouts for the sample pictures."""

import colorsys

import numpy as np
from fruit import FRUIT, Floats, rgb
from numpy.random import Generator
from studio import Placement, Scene, render

SAMPLE_SIZE = (640, 480)

# The paper behind each sample portrait, and how many of the fruit it shows.
PORTRAITS = {
    "apple": ("cfe6dc", 1),
    "blueberry": ("f6e3c8", 3),
    "lemon": ("bcd9ee", 2),
    "orange": ("c5e2e6", 1),
    "plum": ("f5dcd6", 2),
}

STILL_LIFES = {
    "breakfast": (
        "c6e0ea",
        [
            Placement("apple", 0.3, 0.43, 0.175, -0.15),
            Placement("orange", 0.7, 0.34, 0.165, 0.1),
            Placement("lime", 1.07, 0.38, 0.115, -0.3),
            Placement("banana", 0.91, 0.64, 0.215, -0.2),
            Placement("blueberry", 0.23, 0.76, 0.062, -0.4),
            Placement("blueberry", 0.39, 0.81, 0.068, 0.3),
            Placement("blueberry", 0.49, 0.7, 0.058, 0.5),
        ],
    ),
    "citrus": (
        "f4dcd8",
        [
            Placement("orange", 0.66, 0.37, 0.19, 0.1),
            Placement("lemon", 0.26, 0.47, 0.135, -0.25),
            Placement("lime", 1.05, 0.42, 0.12, 0.3),
            Placement("lime", 0.48, 0.73, 0.125, -0.2),
            Placement("lemon", 0.92, 0.72, 0.15, 0.2),
        ],
    ),
    "orchard": (
        "efe6d2",
        [
            Placement("apple", 0.42, 0.4, 0.185, -0.15),
            Placement("orange", 0.88, 0.36, 0.165, 0.15),
            Placement("plum", 0.23, 0.7, 0.12, -0.3),
            Placement("lemon", 0.68, 0.69, 0.135, -0.15),
            Placement("plum", 1.08, 0.64, 0.125, 0.25),
            Placement("blueberry", 0.45, 0.83, 0.06, -0.3),
            Placement("blueberry", 0.92, 0.84, 0.06, 0.4),
        ],
    ),
}


def sample_portraits(rng: Generator) -> dict[str, Scene]:
    return {
        kind: render(_group(kind, count, 0.66, 0.53, 0.3, 0.12), rgb(paper), SAMPLE_SIZE, rng)
        for kind, (paper, count) in PORTRAITS.items()
    }


def sample_still_lifes(rng: Generator) -> dict[str, Scene]:
    return {
        name: render(placements, rgb(paper), SAMPLE_SIZE, rng)
        for name, (paper, placements) in STILL_LIFES.items()
    }


def random_portrait(kind: str, size: tuple[int, int], rng: Generator) -> Scene:
    """One to three fruit of one kind, near the middle."""
    x = size[0] / size[1] / 2 + rng.uniform(-0.12, 0.12)
    y, radius, tilt = rng.uniform(0.4, 0.6), rng.uniform(0.18, 0.36), rng.uniform(-0.6, 0.6)
    group = _group(kind, int(rng.integers(1, 4)), x, y, radius, tilt)
    return render(group, _random_paper(rng), size, rng)


def random_still_life(size: tuple[int, int], rng: Generator) -> Scene:
    """Several fruit that may overlap a little."""
    placed: list[Placement] = []
    for kind in rng.choice(list(FRUIT), rng.integers(6, 16)):
        smallest, largest = {"banana": (0.13, 0.25), "blueberry": (0.05, 0.1)}.get(kind, (0.1, 0.2))
        x, y = rng.uniform(0.08, size[0] / size[1] - 0.08), rng.uniform(0.1, 0.9)
        new = Placement(str(kind), x, y, rng.uniform(smallest, largest), rng.uniform(-0.6, 0.6))
        if all(np.hypot(x - old.x, y - old.y) > 0.8 * (new.radius + old.radius) for old in placed):
            placed.append(new)
    return render(placed, _random_paper(rng), size, rng)


def _group(
    kind: str, count: int, x: float, y: float, radius: float, tilt: float
) -> list[Placement]:
    """Gather `count` fruit around a point. Each member is (x, y, radius, tilt), relative."""
    members = {
        1: [(0.0, 0.0, 1.0, 0.0)],
        2: [(0.62, -0.25, 0.68, 0.2), (-0.42, 0.16, 0.82, -0.35)],
        3: [(0.1, -0.42, 0.62, 0.0), (-0.62, 0.26, 0.68, -0.5), (0.68, 0.44, 0.58, 0.4)],
    }[count]
    return [
        Placement(kind, x + dx * radius, y + dy * radius, scale * radius, tilt + lean)
        for dx, dy, scale, lean in members
    ]


def _random_paper(rng: Generator) -> Floats:
    """A pastel of any hue, so that the backdrop says nothing about the fruit."""
    colour = colorsys.hsv_to_rgb(rng.random(), rng.uniform(0, 0.3), rng.uniform(0.75, 1))
    return np.array(colour, np.float32) ** 2.2
