"""Measure how often `find` gets the recipe right, on real models and on rewired copies.

Usage: measure_finder.py ENGINESCOPE DATA [DRAWS]

DATA is the test data of docs/testing.md. Each trial draws 24 of its labelled pictures. A rewired
copy expects another channel order and normalization, so that a liking for common recipes cannot
pass. Prints a Markdown table. Needs numpy and onnx.
"""

import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from queue import Queue

import numpy as np
import onnx
from onnx import helper, numpy_helper

Pair = tuple[str, str]
PICTURES = 24
WORKER = Path(__file__).with_name("caching_worker.py")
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
    flags: str
    labels: str | None
    rewirings: int
    channel_axis: int = 1
    # Its outputs are too large to cache, so it gets a sixth of the draws.
    is_large: bool = False


TIMM = "--fit crop --crop-fraction 0.95 --resizer pillow-bicubic"
SUBJECTS = [
    Subject("resnet18", ("rgb", "imagenet"), TIMM, "imagenet1000.txt", 3),
    Subject("mobilenet_v1_050_160_nhwc", ("rgb", "signed"), "", "imagenet1001_tf.txt", 3, 3),
    Subject("yolox_nano", ("bgr", "raw"), "--fit letterbox --pad-align top-left", None, 1),
    Subject("deeplabv3_dm05_voc_logits", ("rgb", "signed"), "", None, 0, 3, is_large=True),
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


def trial(
    command: list[str], pictures: list[Path], truth: Pair, cores: "Queue[int]", seed: int
) -> list[bool]:
    """Whether the order is first, the recipe first, plausible, and among at most three."""
    drawn, core = random.Random(seed).sample(pictures, PICTURES), cores.get()
    try:
        printed = subprocess.check_output(["taskset", "-c", str(core), *command, *map(str, drawn)])
    finally:
        cores.put(core)
    candidates = json.loads(printed)["candidates"]
    pairs = [(c["recipe"]["channels"], c["recipe"]["normalize"]) for c in candidates]
    plausible = [pair for pair, c in zip(pairs, candidates, strict=True) if c["plausible"]]
    is_kept = truth in plausible
    return [pairs[0][0] == truth[0], pairs[0] == truth, is_kept, is_kept and len(plausible) <= 3]


def main(program: str, data: Path, draws: int) -> None:
    pictures = sorted(data.glob("labelled/*/*"))
    cores: Queue[int] = Queue()
    for core in os.sched_getaffinity(0):
        cores.put(core)
    print("| Model | Expects | Draws | Order first | Plausible | Among 3 | First | With labels |")
    print("| --- " * 8 + "|")
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(cores.qsize()) as pool:
        for subject in SUBJECTS:
            for truth in [subject.own, *REWIRINGS[: subject.rewirings]]:
                cache = Path(tempfile.mkdtemp(dir=folder))
                model = cache / "model.onnx"
                rewire(data / "models" / f"{subject.name}.onnx", subject, truth, model)
                worker = shlex.join([sys.executable, "-S", str(WORKER), program, str(cache)])
                place = (
                    [str(model)] if subject.is_large else [f"remote:{model}", "--remote", worker]
                )
                command = [program, "find", *place, "--json", "--backend", "builtin"]
                seeds = range(max(draws // 6, 1) if subject.is_large else draws)
                command += subject.flags.split()
                commands = [command]
                if subject.labels:
                    commands.append([*command, "--labels", str(data / "labels" / subject.labels)])
                trials = [partial(trial, each, pictures, truth, cores) for each in commands]
                rates = [np.mean(list(pool.map(each, seeds)), axis=0) for each in trials]
                cells = [f"{rates[0][column]:.0%}" for column in (0, 2, 3, 1)]
                cells.append(f"{rates[1][1]:.0%}" if subject.labels else "")
                expects = " ".join(truth) + ("" if truth == subject.own else ", rewired")
                print(
                    f"| {subject.name} | {expects} | {len(seeds)} | {' | '.join(cells)} |",
                    flush=True,
                )


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]) if len(sys.argv) == 4 else 100)
