"""Ages photos, as decades in daylight age a colour print."""

from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image

PHOTOS = Path(__file__).parent / "photos"
TRAINING_PHOTOS = ("astronaut", "camera")
SAMPLE_PHOTOS = ("chelsea", "coffee", "rocket")

# The cyan dye fades first and the paper yellows, which leaves rusty blacks and tan whites.
BLACK = np.array([0.27, 0.17, 0.11])
WHITE = np.array([0.80, 0.69, 0.50])
GAMMA = np.array([0.92, 1.05, 1.15])
LUMA = np.array([0.299, 0.587, 0.114])
SATURATION = 0.55
GRAIN = 0.006


def open_photo(name: str) -> Image.Image:
    return Image.open(next(PHOTOS.glob(f"{name}.*"))).convert("RGB")


def fade(photo: Image.Image, rng: Generator) -> Image.Image:
    colour = np.asarray(photo) / 255
    grey = (colour @ LUMA)[..., None]
    dull = grey + SATURATION * (colour - grey)
    aged = BLACK + (WHITE - BLACK) * dull**GAMMA + rng.normal(0, GRAIN, grey.shape)
    return Image.fromarray(np.round(255 * aged).astype(np.uint8))
