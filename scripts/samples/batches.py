"""Endless training batches. Rendering is slow, so each stream draws from a pool made up front."""

from collections.abc import Iterator

import numpy as np
import prints
import scenes
from fruit import FRUIT
from learn import Batch
from numpy.random import Generator
from PIL import Image, ImageOps
from recipe import Pixels, Recipe


def portraits(recipe: Recipe, rng: Generator) -> Iterator[Batch]:
    kinds = list(FRUIT)
    classes = np.arange(200 * len(kinds)) % len(kinds)
    pictures = (scenes.random_portrait(kinds[i], (128, 128), rng).picture for i in classes)
    pool = np.stack([recipe.resize(picture) for picture in pictures])
    while True:
        chosen = rng.integers(len(pool), size=32)
        yield recipe.scale(_vary_exposure(pool[chosen], rng)), classes[chosen]


def still_lifes(recipe: Recipe, rng: Generator) -> Iterator[Batch]:
    # Several shapes of picture, so that the letterbox bars turn up on every side.
    sizes = [(288, 216), (288, 216), (288, 216), (288, 162), (216, 288), (240, 240)]
    pool = []
    for size in sizes * 130:
        scene = scenes.random_still_life(size, rng)
        classes = ImageOps.pad(scene.classes, (recipe.side,) * 2, Image.Resampling.NEAREST, 0)
        pool.append(np.dstack([recipe.resize(scene.picture), np.asarray(classes)]))
    while True:
        crops = _crops(pool, 8, 112, rng)
        yield recipe.scale(_vary_exposure(crops[..., :3], rng)), crops[..., 3]


def faded_prints(recipe: Recipe, rng: Generator) -> Iterator[Batch]:
    photos = [prints.open_photo(name) for name in prints.TRAINING_PHOTOS]
    pool = []
    for _ in range(100):
        for picture in (*photos, scenes.random_still_life((160, 120), rng).picture):
            original = _recolour(picture, rng)
            pool.append(np.dstack([np.asarray(prints.fade(original, rng)), np.asarray(original)]))
    while True:
        crops = _crops(pool, 24, 24, rng)
        yield recipe.scale(crops[..., :3]), crops[..., 3:]


def _crops(pool: list[Pixels], count: int, side: int, rng: Generator) -> Pixels:
    crops = []
    for index in rng.integers(len(pool), size=count):
        top, left = (rng.integers(extent - side + 1) for extent in pool[index].shape[:2])
        crops.append(pool[index][top : top + side, left : left + side])
    return np.stack(crops)


def _vary_exposure(pictures: Pixels, rng: Generator) -> Pixels:
    gain = rng.uniform(0.92, 1.06, (len(pictures), 1, 1, 1))
    grain = rng.integers(-2, 3, pictures.shape[1:])
    return np.asarray(np.clip(pictures * gain + grain, 0, 255), np.uint8)


def _recolour(picture: Image.Image, rng: Generator) -> Image.Image:
    """Shuffle and bend the channels: two photos alone would leave most colours unseen."""
    shuffled = np.asarray(picture)[..., rng.permutation(3)] / 255
    gamma = np.exp(rng.uniform(-0.2, 0.5) + rng.normal(0, 0.25, 3))
    return Image.fromarray(np.round(255 * shuffled**gamma).astype(np.uint8))
