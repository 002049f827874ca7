"""Trains the three sample models and writes them, with their pictures, to assets/samples.

    pip install -r scripts/samples/requirements.txt
    python scripts/samples/train.py [classes] [mask] [image]

With no names it trains all three, which takes a few minutes on one CPU core.
"""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import batches
import export
import learn
import measure
import networks
import numpy as np
import onnx
import prints
import scenes
from fruit import FRUIT
from numpy.random import Generator
from PIL import Image
from recipe import Recipe
from studio import MASK_LABELS

ASSETS = Path(__file__).resolve().parents[2] / "assets" / "samples"

# Separate seeds keep the sample pictures out of the training data.
PICTURE_SEED = 1
TRAINING_SEED = 2


@dataclass(frozen=True)
class Sample:
    description: str
    recipe: Recipe
    network: networks.Network
    output: export.Port
    data: Callable[[Recipe, Generator], Iterator[learn.Batch]]
    loss: learn.Loss
    steps: int
    rate: float
    labels: Sequence[str] = ()


SAMPLES = {
    "classes": Sample(
        description="Names the fruit in a picture.",
        recipe=Recipe("imagenet", fit="crop", side=96),
        network=networks.classifier,
        output=("logits", ["batch", len(FRUIT)]),
        data=batches.portraits,
        loss=learn.cross_entropy(smoothing=0.08),
        steps=800,
        rate=0.01,
        labels=list(FRUIT),
    ),
    "mask": Sample(
        description="Marks which fruit covers each pixel.",
        recipe=Recipe("signed", fit="letterbox", side=192),
        network=networks.segmenter,
        output=("logits", ["batch", len(MASK_LABELS), 192, 192]),
        data=batches.still_lifes,
        loss=learn.cross_entropy(smoothing=0.0),
        steps=2000,
        rate=0.01,
        labels=MASK_LABELS,
    ),
    "image": Sample(
        description="Restores the colour of a faded print.",
        recipe=Recipe("unit"),
        network=networks.restorer,
        output=("restored", ["batch", 3, "height", "width"]),
        data=batches.faded_prints,
        loss=learn.pixel_error,
        steps=4000,
        rate=0.01,
    ),
}


def write_pictures() -> None:
    rng = np.random.default_rng(PICTURE_SEED)
    for folder in (*SAMPLES, "truth"):
        (ASSETS / folder).mkdir(parents=True, exist_ok=True)

    def save(picture: Image.Image, folder: str, name: str) -> None:
        # Full chroma resolution keeps saturated edges sharp.
        picture.save(ASSETS / folder / f"{name}.jpg", quality=88, subsampling=0, optimize=True)

    for label, scene in scenes.sample_portraits(rng).items():
        save(scene.picture, "classes", label)
    for name, scene in scenes.sample_still_lifes(rng).items():
        save(scene.picture, "mask", name)
        scene.classes.save(ASSETS / "truth" / f"{name}.png", optimize=True)
    for name in prints.SAMPLE_PHOTOS:
        save(prints.fade(prints.open_photo(name), rng), "image", name)


def train(sample: Sample) -> onnx.ModelProto:
    rng = np.random.default_rng(TRAINING_SEED)
    recipe = sample.recipe
    data = sample.data(recipe, rng)
    weights = learn.fit(sample.network, data, sample.loss, sample.steps, sample.rate, rng)

    metadata = {"description": sample.description, "enginescope.recipe": recipe.to_json()}
    if sample.labels:
        metadata["enginescope.labels"] = "\n".join(sample.labels)
    source: export.Port = "image", ["batch", 3, recipe.side or "height", recipe.side or "width"]
    return export.to_onnx(sample.network, weights, source, sample.output, metadata)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the sample models.")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(SAMPLES)} (default: all)")
    names = parser.parse_args().names or list(SAMPLES)
    if unknown := [name for name in names if name not in SAMPLES]:
        parser.error(f"no such model: {', '.join(unknown)}")

    write_pictures()
    for name in names:
        print(f"Training {name}", flush=True)
        start = time.process_time()
        onnx.save(train(SAMPLES[name]), ASSETS / f"{name}.onnx")
        print(f"  {time.process_time() - start:.0f} s of CPU time")
    measure.print_table(ASSETS, {name: SAMPLES[name].recipe for name in names})


if __name__ == "__main__":
    main()
