"""Measure how often `find` gets the recipe right, on engines of real models and rewired copies.

Usage: measure_finder.py ENGINESCOPE DATA TENSORRT DRAWS [PART_OF_A_NAME...]

DATA is the test data of docs/testing.md, and TENSORRT a runtime that can build. Each trial draws 24
of the labelled pictures. A rewired copy expects another channel order and normalization, so that a
liking for common recipes cannot pass. Prints a Markdown table. Needs a GPU, numpy and onnx.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

Pair = tuple[str, str]
PICTURES = 24
# Mean and deviation of red, green and blue, on the 0…1 scale.
CONSTANTS = {
    "unit": ([0, 0, 0], [1, 1, 1]),
    "raw": ([0, 0, 0], [1 / 255] * 3),
    "signed": ([0.5] * 3, [0.5] * 3),
    "imagenet": ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    "caffe": ([123.68 / 255, 116.779 / 255, 103.939 / 255], [1 / 255] * 3),
}
REWIRINGS = [("bgr", "caffe"), ("rgb", "unit"), ("bgr", "signed")]


@dataclass(frozen=True)
class Subject:
    """A model, what it was trained with, and the rest of its recipe."""

    name: str
    own: Pair
    flags: str = "--fit stretch --resizer opencv-linear"
    labels: str | None = None
    rewirings: int = 0
    channel_axis: int = 1


TIMM = "--fit crop --crop-fraction 0.95 --resizer pillow-bicubic"
YOLOX = "--fit letterbox --pad-align top-left --resizer opencv-linear"
STRETCH = "--fit stretch --resizer pillow-bilinear"
SUBJECTS = [
    Subject("resnet18", ("rgb", "imagenet"), TIMM, "imagenet1000.txt", 3),
    Subject("mobilenet_v1_050_160_nhwc", ("rgb", "signed"), STRETCH, "imagenet1001_tf.txt", 3, 3),
    Subject("yolox_nano", ("bgr", "raw"), YOLOX, rewirings=1),
    Subject("deeplabv3_dm05_voc_logits", ("rgb", "signed")),
    Subject("selfie_segmentation", ("rgb", "unit")),
    Subject("sinet_portrait", ("bgr", "imagenet / 255")),
    Subject("slimnet_portrait_512", ("rgb", "unit")),
    Subject("u2netp", ("rgb", "imagenet")),
    Subject("deeplab_edgetpu_cityscapes", ("rgb", "signed")),
]


def rewire(source: Path, subject: Subject, wanted: Pair, out: Path) -> None:
    """Put a map in front that turns the wanted recipe's tensor into the model's own."""
    model = onnx.load(source)
    name = model.graph.input[0].name
    for node in model.graph.node:
        node.input[:] = ["rewired" if given == name else given for given in node.input]
    (mean, std), (own_mean, own_std) = (np.array(CONSTANTS[n[1]]) for n in (wanted, subject.own))
    own_order = slice(None, None, -1 if subject.own[0] == "bgr" else 1)
    shape = [3 if axis == subject.channel_axis else 1 for axis in range(4)]
    constants = {
        "order": np.array([0, 1, 2] if wanted[0] == subject.own[0] else [2, 1, 0]),
        "gain": (std / own_std)[own_order].reshape(shape).astype(np.float32),
        "shift": ((mean - own_mean) / own_std)[own_order].reshape(shape).astype(np.float32),
    }
    model.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in constants.items())
    nodes = [
        helper.make_node("Gather", [name, "order"], ["ordered"], axis=subject.channel_axis),
        helper.make_node("Mul", ["ordered", "gain"], ["gained"]),
        helper.make_node("Add", ["gained", "shift"], ["rewired"]),
    ]
    for node in reversed(nodes):
        model.graph.node.insert(0, node)
    onnx.save(model, out)


def pair_of(candidate: dict[str, Any]) -> Pair:
    normalize = candidate["recipe"]["normalize"]
    if "--mean" in candidate["flags"]:
        normalize = "no preset"
    elif "--std" in candidate["flags"]:
        normalize += " / 255"
    return candidate["recipe"]["channels"], normalize


def trial(command: list[str], pictures: list[Path], truth: Pair, seed: int) -> list[bool]:
    """Whether the true recipe is plausible, among at most three, first; and another verified."""
    drawn = random.Random(seed).sample(pictures, PICTURES)
    found = json.loads(subprocess.check_output([*command, *map(str, drawn)]))
    pairs = [pair_of(candidate) for candidate in found["candidates"] if candidate["plausible"]]
    fields = zip(("channels", "normalize"), pairs[0], truth, strict=True)
    misleads = any(field in found["verified"] and best != true for field, best, true in fields)
    return [truth in pairs, truth in pairs and len(pairs) <= 3, pairs[0] == truth, misleads]


def measure(program: str, data: Path, tensorrt: str, draws: int, subject: Subject) -> None:
    pictures = sorted(data.glob("labelled/*/*"))
    original = next(data.glob(f"**/models/{subject.name}.onnx"))
    for truth in [subject.own, *REWIRINGS[: subject.rewirings]]:
        with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(os.cpu_count()) as pool:
            model, engine = original, f"{work}/model.engine"
            if truth != subject.own:
                model = Path(work) / "model.onnx"
                rewire(original, subject, truth, model)
            flags = ["--tensorrt", tensorrt, "--json"]
            subprocess.check_output([program, "build", str(model), "-o", engine, *flags])
            commands = [[program, "find", engine, *flags, *subject.flags.split()]]
            if subject.labels:
                commands.append([*commands[0], "--labels", str(data / "labels" / subject.labels)])
            trials = [partial(trial, command, pictures, truth) for command in commands]
            rates = [np.mean(list(pool.map(each, range(draws))), axis=0) for each in trials]
        cells = [subject.name, " ".join(truth) + ("" if truth == subject.own else ", rewired")]
        cells += [f"{rate:.0%}" for rate in rates[0]]
        cells.append(f"{rates[1][2]:.0%}" if subject.labels else "")
        print(f"| {' | '.join(cells)} |", flush=True)


def main(program: str, data: str, tensorrt: str, draws: str, *only: str) -> None:
    print("| Model | Expects | Plausible | Among 3 | First | Another verified | With labels |")
    print("| --- " * 7 + "|")
    for subject in SUBJECTS:
        if not only or any(part in subject.name for part in only):
            measure(program, Path(data), tensorrt, int(draws), subject)


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
