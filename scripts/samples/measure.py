"""Scores the written models on the written pictures, with their own recipe and with wrong ones."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import prints
from fruit import FRUIT, Floats
from PIL import Image
from recipe import MEAN_AND_DEVIATION, Recipe

# Each sample picture with the model's output for it.
Results = Iterator[tuple[Path, Floats]]


def run(model: Path, recipe: Recipe) -> Results:
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    for path in sorted(model.with_suffix("").glob("*.jpg")):
        image = recipe.scale(recipe.resize(Image.open(path))).transpose(2, 0, 1)
        yield path, session.run(None, {"image": image[None]})[0][0]


def accuracy(results: Results) -> str:
    right = [list(FRUIT)[logits.argmax()] == path.stem for path, logits in results]
    return f"{sum(right)}/{len(right)}"


def mean_iou(results: Results) -> str:
    """Average over the classes in each picture's truth, at the picture's own size."""
    scores = []
    for path, logits in results:
        truth = np.asarray(Image.open(path.parents[1] / "truth" / f"{path.stem}.png"))
        found = _undo_letterbox(logits, *truth.shape).argmax(0)
        for label in np.unique(truth):
            ours, theirs = found == label, truth == label
            scores.append((ours & theirs).sum() / (ours | theirs).sum())
    return f"{np.mean(scores):.3f}"


def psnr(results: Results) -> str:
    scores = []
    for path, restored in results:
        original = np.asarray(prints.open_photo(path.stem)).transpose(2, 0, 1) / 255
        scores.append(-10 * np.log10(np.mean((restored - original) ** 2)))
    return f"{np.mean(scores):.1f}"


METRICS: dict[str, tuple[str, Callable[[Results], str]]] = {
    "classes": ("accuracy", accuracy),
    "mask": ("mean IoU", mean_iou),
    "image": ("PSNR, dB", psnr),
}


def print_table(folder: Path, recipes: dict[str, Recipe]) -> None:
    _print_row("model", "metric", "true", "bgr", *MEAN_AND_DEVIATION)
    for name, true in recipes.items():
        title, score = METRICS[name]
        variants = [true, replace(true, channels="bgr")]
        variants += [replace(true, normalize=other) for other in MEAN_AND_DEVIATION]
        _print_row(name, title, *(score(run(folder / f"{name}.onnx", each)) for each in variants))


def _print_row(*cells: str) -> None:
    print("".join(f"{cell:<10}" for cell in cells).rstrip())


def _undo_letterbox(logits: Floats, height: int, width: int) -> Floats:
    side = max(height, width)
    top, left = (side - height) // 2, (side - width) // 2
    planes = [Image.fromarray(p).resize((side, side), Image.Resampling.BILINEAR) for p in logits]
    return np.stack([np.asarray(p)[top : top + height, left : left + width] for p in planes])
