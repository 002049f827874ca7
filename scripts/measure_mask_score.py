"""Measure how often the finder's score for masks without truth keeps the true recipe.

Usage: measure_mask_score.py DATA CACHE_FOLDER [DRAWS]

DATA is the test data of docs/testing.md. This is the score of tasks/mask/steadiness.rs in NumPy, on
ONNX Runtime, so that each output is computed once and serves every draw of 24 pictures. It covers
channel order and normalization. Prints a Markdown table. Needs numpy, onnxruntime and Pillow.
"""

import random
import sys
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[np.float32]
Pair = tuple[str, str]
PICTURES = 24
PLAUSIBLE_BELOW = 1.7
# A recipe that scores under half of the best on so many pictures gets no more.
SCREENED_ON = 8
SIDE = 48
PLACES = 0.1 + 0.8 * (np.arange(SIDE) + 0.5) / SIDE
MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
CONSTANTS = {
    "unit": (0, 1),
    "signed": (0.5, 0.5),
    "imagenet": (MEAN, STD),
    "raw": (0, 1 / 255),
    "caffe": (MEAN, 1 / 255),
    "imagenet-255": (MEAN, STD * 255),
}
MODELS = {
    "models/deeplabv3_dm05_voc_logits": ("rgb", "signed"),
    "models/selfie_segmentation": ("rgb", "unit"),
    "heads/models/sinet_portrait": ("bgr", "imagenet-255"),
    "heads/models/slimnet_portrait_512": ("rgb", "unit"),
    "heads/models/deeplab_edgetpu_cityscapes": ("rgb", "signed"),
    "heads/models/u2netp": ("rgb", "imagenet"),
}


@dataclass
class Model:
    session: onnxruntime.InferenceSession
    cache: Path

    def masks(self, path: Path, recipe: Pair) -> Array:
        """Probabilities at the judged places: of the picture, its mirrored zoom, its dark mirror."""
        file = self.cache / f"{path.parent.name} {' '.join(recipe)}.npy"
        if not file.exists():
            picture = Image.open(path).convert("RGB")
            width, height = picture.size
            box = int(0.1 * width), int(0.1 * height), int(0.9 * width), int(0.9 * height)
            whole, zoomed = self.fitted(picture), self.fitted(picture.crop(box))
            inner = (PLACES - 0.1) / 0.8
            views = [
                self.run(whole, recipe, PLACES, PLACES),
                self.run(zoomed[:, ::-1], recipe, 1 - inner, inner),
                self.run(whole[:, ::-1] * np.float32(0.6), recipe, 1 - PLACES, PLACES),
            ]
            np.save(file, np.array(views, np.float16))
        return np.asarray(np.load(file), np.float32)

    def fitted(self, picture: Image.Image) -> Array:
        side = self.session.get_inputs()[0].shape[2]
        return np.asarray(picture.resize((side, side), Image.Resampling.BILINEAR), np.float32) / 255

    def run(self, pixels: Array, recipe: Pair, across: Array, down: Array) -> Array:
        port, side = self.session.get_inputs()[0], len(pixels)
        mean, std = CONSTANTS[recipe[1]]
        values = ((pixels - mean) / std)[..., :: -1 if recipe[0] == "bgr" else 1]
        values = values if port.shape[3] == 3 else values.transpose(2, 0, 1)
        output = self.session.run(None, {port.name: np.array([values], np.float32)})[0]
        scores = output.reshape(-1, side, side)[:, (down * side).astype(int)]
        scores = scores[:, :, (across * side).astype(int)]
        if len(scores) == 1:
            return np.concatenate([1 - scores, scores])
        powers = np.exp(scores - scores.max(0))
        return np.asarray(powers / powers.sum(0), np.float32)


def kappa(first: Array, second: Array) -> float:
    by_chance = first.mean((1, 2)) @ second.mean((1, 2))
    return float(((first * second).sum(0).mean() - by_chance) / (1 - by_chance + 0.02))


def steps(planes: Array) -> Array:
    """The summed differences between all places that are next to each other."""
    return np.concatenate([np.abs(np.diff(planes, axis=axis)).sum(0).ravel() for axis in (1, 2)])


def edge_quality(mask: Array, path: Path) -> float:
    picture = Image.open(path).convert("RGB")
    width, height = (round(side * 1.5 * SIDE / max(picture.size)) for side in picture.size)
    small = np.asarray(picture.resize((width, height), Image.Resampling.BILINEAR), np.float32)
    colours = small[(PLACES * height).astype(int)][:, (PLACES * width).astype(int)]
    edges, contrasts = steps(mask) / 2, np.sqrt(steps(colours.transpose(2, 0, 1)))
    contrasts = (contrasts - contrasts.mean()) / contrasts.std()
    sharpness, fit = ((edges * each).mean() / (edges.mean() + 0.003) for each in (edges, contrasts))
    return float(min(sharpness / 0.6, 1) * (1 + 2 * np.clip(fit / 0.5, 0, 1)) / 3)


def score(model: Model, path: Path, recipe: Pair) -> float:
    own, *copies = model.masks(path, recipe)
    agreement = np.mean([kappa(own, copy) for copy in copies])
    return max(float(agreement), 0) * edge_quality(own, path)


def trial(scores: Array, truth: int, seed: int) -> list[bool]:
    """Whether the true recipe is plausible, among at most three, and first."""
    drawn = scores[:, random.Random(seed).sample(range(scores.shape[1]), PICTURES)]
    best = drawn.mean(1).argmax()
    gaps = drawn[best] - drawn
    errors = gaps.std(1, ddof=1) / np.sqrt(PICTURES) * (1 + 3 / (PICTURES - 1) ** 2)
    plausible = gaps.mean(1) <= PLAUSIBLE_BELOW * errors
    return [plausible[truth], plausible[truth] and plausible.sum() <= 3, best == truth]


def main(data: Path, cache: Path, draws: int) -> None:
    pictures = sorted(data.glob("labelled/*/*"), key=str)
    random.Random(1).shuffle(pictures)
    print("| Model | Expects | Plausible | Among 3 | First |")
    print("| --- " * 5 + "|")
    for name, truth in MODELS.items():
        model = Model(onnxruntime.InferenceSession(data / f"{name}.onnx"), cache / Path(name).name)
        model.cache.mkdir(parents=True, exist_ok=True)
        early = {
            recipe: sum(score(model, path, recipe) for path in pictures[:SCREENED_ON])
            for recipe in product(("rgb", "bgr"), CONSTANTS)
        }
        kept = [recipe for recipe in early if early[recipe] >= max(early.values()) / 2]
        scores = np.array([[score(model, path, recipe) for path in pictures] for recipe in kept])
        rates = np.mean([trial(scores, kept.index(truth), seed) for seed in range(draws)], axis=0)
        cells = [Path(name).name, " ".join(truth), *(f"{rate:.0%}" for rate in rates)]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if len(sys.argv) == 4 else 1000)
