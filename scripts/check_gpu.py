"""Run real engines on a GPU, and compare each with its ONNX file in ONNX Runtime.

Usage: check_gpu.py ENGINESCOPE DATA RUNTIMES [PART_OF_A_NAME...]

DATA holds engines/, graphs/, models/ and photos/, and RUNTIMES a folder for each runtime, both as
docs/testing.md describes. Needs numpy, onnxruntime and pillow.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image

# The most that |difference| / |reference| may be, and the share of integers that may differ.
FLOAT32, RTX, FLOAT16 = (1e-3, 1e-3), (1e-2, 1e-2), (3e-2, 1e-3)
IMAGENET = "--fit crop --crop-fraction 0.95 --resizer pillow-bicubic --normalize imagenet"


@dataclass(frozen=True)
class Case:
    """An engine, and what must come of running it."""

    engine: str
    view: str
    recipe: str = ""
    pictures: int = 1
    # The batch that each picture goes in; all go alone if this is empty.
    batches: tuple[int, ...] = ()
    # Picture sizes, each with the profile that must be chosen for it.
    sizes: tuple[tuple[int, int, int], ...] = ()
    tolerance: tuple[float, float] = FLOAT32
    runtime: str = "trt-8.6"


CASES = [
    Case("red_mask_1024", "mask", pictures=2),
    Case("sepia_512", "image", pictures=2),
    Case("class_map_batch4", "mask", pictures=6, batches=(4, 4, 4, 4, 2, 2)),
    Case("nhwc_features", "tensor", "--size 342x386"),
    Case("nhwc_two_classes", "classes", "--normalize raw", pictures=100),
    Case("resnet18_fp16", "classes", IMAGENET, tolerance=FLOAT16),
    Case("resnet18_fp16", "classes", IMAGENET, 5, (5,) * 5, tolerance=FLOAT16),
    Case("resnet18_fp16", "classes", IMAGENET, 40, (32,) * 32 + (8,) * 8, tolerance=FLOAT16),
    Case("selfie_segmentation", "mask", pictures=2),
    Case(
        "esrgan_slim_x4",
        "image",
        "--normalize raw",
        batches=(1, 2, 2, 1),
        sizes=((400, 200, 0), (200, 400, 1), (200, 400, 1), (500, 100, 0)),
    ),
    Case("mobilenet_v1_050_160_nhwc_fp16", "classes", "--normalize signed", tolerance=FLOAT16),
    Case("ultraface_rfb320", "tensor", "--normalize signed"),
    Case("tint", "image"),
    Case("tint_hwc", "image"),
    Case("tint_chw32", "image"),
    Case("half_io", "image", tolerance=FLOAT16),
    Case("half_io_chw2", "image", tolerance=FLOAT16),
    Case("half_io_hwc8", "image", tolerance=FLOAT16),
    Case("uint8_input", "image"),
    Case("two_outputs", "mask", pictures=3),
    Case("bright_points", "tensor", pictures=5),
    Case("bright_points", "tensor", "--mean 1,1,1"),
    Case("tint_rtx_1_4", "image", tolerance=RTX, runtime="rtx-1.4"),
    Case("tint_rtx_1_6", "image", tolerance=RTX, runtime="rtx-1.6"),
]


def require(holds: object, what: object) -> None:
    if not holds:
        raise AssertionError(what)


def disagreement(found: NDArray[Any], reference: NDArray[Any]) -> float:
    require((found.dtype, found.shape) == (reference.dtype, reference.shape), "type or shape")
    if found.size == 0:
        return 0.0
    if found.dtype.kind != "f":
        return float(np.mean(found != reference))
    wanted = reference.astype(np.float64)
    return float(np.linalg.norm(found - wanted) / np.linalg.norm(wanted))


@dataclass(frozen=True)
class Bench:
    """The program under test, and where its material lies."""

    program: Path
    data: Path
    runtimes: Path

    def call(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        command = [str(part) for part in (self.program, *arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)

    def json_lines(self, *arguments: object) -> list[Any]:
        done = self.call(*arguments, "--json")
        require(done.returncode == 0, done.stderr)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def engine(self, name: str) -> Path:
        return self.data / "engines" / f"{name}.engine"

    def onnx_file(self, engine: str) -> Path:
        name = re.sub(r"_(fp16|hwc8?|chw\d+|rtx_.*)$", "", engine)
        return next(self.data.glob(f"*/{name}.onnx"))

    def pictures(self, case: Case, folder: Path) -> Iterator[Path]:
        """All different, so that a result in the wrong place cannot pass."""
        photos = sorted((self.data / "photos").iterdir())
        for number in range(len(case.sizes) or case.pictures):
            picture = Image.open(photos[number % len(photos)]).convert("RGB")
            picture = picture.crop((number * 2, number, *picture.size))
            path = folder / f"{number}.png"
            (picture.resize(case.sizes[number][:2]) if case.sizes else picture).save(path)
            yield path

    def agrees(self, case: Case, work: Path) -> str:
        pictures, recipe = list(self.pictures(case, work)), case.recipe.split()
        runtime = ["--tensorrt", self.runtimes / case.runtime]
        engine, onnx_file = self.engine(case.engine), self.onnx_file(case.engine)
        lines = self.json_lines("run", engine, *pictures, *recipe, *runtime, "--out", work)
        require({(x["backend"], x["view"]) for x in lines} == {("tensorrt", case.view)}, lines[0])
        batches = tuple(line["batch"] for line in lines)
        require(batches == (case.batches or (1,) * len(pictures)), batches)
        profiles = [line["profile"] for line in lines]
        require(not case.sizes or profiles == [size[2] for size in case.sizes], profiles)

        session = onnxruntime.InferenceSession(onnx_file, providers=["CPUExecutionProvider"])
        worst = 0.0
        for picture, line in zip(pictures, lines, strict=True):
            shape, fed = line["input_shape"], work / "input.npy"
            height, width = shape[1:3] if shape[3] == 3 else shape[2:]
            size = [] if "--size" in recipe else ["--size", f"{width}x{height}"]
            self.json_lines("prepare", picture, "-o", fed, "--model", onnx_file, *recipe, *size)
            references = session.run(None, {session.get_inputs()[0].name: np.load(fed)})
            for output, reference in zip(session.get_outputs(), references, strict=True):
                found = np.load(work / f"{picture.stem}.{output.name.replace(':', '_')}.npy")
                error = disagreement(found, reference)
                require(error <= case.tolerance[found.dtype.kind != "f"], f"off by {error:.1e}")
                worst = max(worst, error)
        return f"{len(pictures)} pictures, off by {worst:.0e}"

    def says(self, engine: str, runtime: str, flags: str, expected: list[str], _: Path) -> str:
        """Run an engine that must fail, or warn, in these words."""
        photo, library = self.data / "photos" / "coffee.png", self.runtimes / runtime
        done = self.call("run", self.engine(engine), photo, "--tensorrt", library, *flags.split())
        said = done.stdout + done.stderr
        require(done.returncode in (0, 1) and all(words in said for words in expected), said)
        return next(line for line in said.splitlines() if expected[0] in line).strip()

    def checks(self) -> Iterator[tuple[str, Callable[[Path], str]]]:
        for case in CASES:
            yield f"{case.engine} on {case.runtime}", partial(self.agrees, case)
        for engine, runtime, flags, expected in [
            ("esrgan_slim_x4", "trt-8.6", "--size 300x300", ["axis 2 (height)", "at most 256"]),
            ("resnet18_fp16", "trt-8.6", "--batch 33", ["at most 32"]),
            ("half_overflow", "trt-8.6", "", ["non-finite"]),
            ("tint", "trt-8.6", "--device 99", ["no GPU 99"]),
            ("tint_rtx_1_4", "rtx-1.6", "", ["built by TensorRT-RTX 1.4.0", "1.6.1"]),
        ]:
            name = f"{engine} on {runtime} explains itself"
            yield name, partial(self.says, engine, runtime, flags, expected)


def main(bench: Bench, only: list[str]) -> int:
    passed = failed = 0
    for name, check in bench.checks():
        if only and not any(part in name for part in only):
            continue
        start = time.monotonic()
        with tempfile.TemporaryDirectory() as work:
            try:
                verdict = f"ok    {name}: {check(Path(work))}"
                passed += 1
            except (AssertionError, OSError, subprocess.TimeoutExpired) as error:
                verdict = f"FAIL  {name}: {error}"
                failed += 1
        print(f"{verdict} ({time.monotonic() - start:.1f} s)", flush=True)
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    onnxruntime.set_default_logger_severity(3)
    sys.exit(main(Bench(*(Path(path).resolve() for path in sys.argv[1:4])), sys.argv[4:]))
