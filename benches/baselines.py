"""Time the command line beside plain Python and bare C++. docs/performance.md has the figures.

Usage: baselines.py ENGINESCOPE DATA [RUNTIMES BARE_LOOP]

DATA and RUNTIMES are as docs/testing.md describes. With the last two it measures on a GPU, and
needs the bindings of TensorRT-RTX 1.6. Needs numpy, onnxruntime and pillow.
"""

import json
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image

MEAN = np.array([0.485, 0.456, 0.406], np.float32)
STD = np.array([0.229, 0.224, 0.225], np.float32)
Infer = Callable[[NDArray[Any]], Any]


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(repeats))


def to_tensor(picture: Image.Image, side: int) -> NDArray[Any]:
    pixels = np.asarray(picture.resize((side, side), Image.Resampling.BILINEAR), np.float32)
    return np.ascontiguousarray(((pixels / 255 - MEAN) / STD).transpose(2, 0, 1)[None])


def report(what: str, ours: float, theirs: float) -> None:
    times = f"{ours * 1e3:.3f} ms against {theirs * 1e3:.3f} ms"
    print(f"{what}: {times}, {theirs / ours:.2f} times as fast", flush=True)


@dataclass(frozen=True)
class Bench:
    """The program, the test data, and a folder to work in."""

    program: Path
    data: Path
    work: Path

    def call(self, *arguments: object) -> bytes:
        command = [str(part) for part in (self.program, *arguments)]
        return subprocess.run(command, capture_output=True, check=True).stdout

    def photo(self, size: tuple[int, int] = (4000, 3000)) -> Path:
        """A photo at a camera's size, with a sensor's grain so that it is as costly to decode."""
        path = self.work / f"{size[0]}.jpg"
        if not path.exists():
            photo = Image.open(self.data / "photos" / "coffee.png").convert("RGB").resize(size)
            grain = np.random.default_rng(0).integers(-4, 5, (size[1], size[0], 1), np.int16)
            levels = np.clip(np.asarray(photo) + grain, 0, 255).astype(np.uint8)
            Image.fromarray(levels).save(path, quality=90)
        return path

    def folder(self, photo: Path, count: int) -> Path:
        folder = Path(tempfile.mkdtemp(dir=self.work))
        for number in range(count):
            (folder / f"{number}.jpg").symlink_to(photo)
        return folder

    def folder_to_results(self, what: str, count: int, infer: Infer, *model: object) -> None:
        """Time for each picture. Loading the model is left out of both."""
        photo = self.photo()

        def plain_loop() -> None:
            for _ in range(10):
                np.argsort(infer(to_tensor(Image.open(photo), 224)))

        def ours(folder: Path) -> float:
            return seconds(lambda: self.call("run", *model, folder, "--normalize", "imagenet"), 3)

        many, few = ours(self.folder(photo, count + 2)), ours(self.folder(photo, 2))
        report(what, (many - few) / count, seconds(plain_loop, 3) / 10)

    def picture_to_tensor(self, side: int) -> None:
        name = "models/resnet18.onnx" if side == 224 else "graphs/red_mask_1024.onnx"
        model, flags = self.data / name, ["--normalize", "imagenet", "--runs", 1, "--json"]
        stages = json.loads(self.call("bench", model, self.photo(), *flags))["end_to_end_ms"]
        picture = Image.open(self.photo()).copy()
        theirs = seconds(lambda: to_tensor(picture, side), 7)
        report(f"picture to {side}", (stages["resize"] + stages["normalize"]) / 1e3, theirs)

    def peak(self, what: str, *arguments: object) -> None:
        start = time.perf_counter()
        command = [str(part) for part in (self.program, *arguments)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            peak = 0
            # Not wait4's figure, which counts this process's own peak before the exec.
            while run.poll() is None:
                words = Path(f"/proc/{run.pid}/status").read_text().partition("VmHWM:")[2].split()
                peak = int(words[0]) if words else peak
                time.sleep(0.005)
        if run.returncode != 0:
            sys.exit(f"{what} failed")
        print(f"{what}: {time.perf_counter() - start:.2f} s, {peak / 1024:.0f} MiB at the peak")

    def score_boxes(self, count: int, *flags: object) -> None:
        """YOLOX on pictures of COCO's size, each with as many true boxes as COCO's have."""
        folder = self.folder(self.photo((640, 480)), count)
        truth = self.work / "truth.json"
        objects = [
            {"image_id": number, "category_id": 41 + own, "bbox": [180 + own, 20, 260, 330]}
            for number in range(count)
            for own in range(7)
        ]
        images = [{"id": number, "file_name": f"{number}.jpg"} for number in range(count)]
        classes = [{"id": number} for number in range(80)]
        document = {"images": images, "annotations": objects, "categories": classes}
        truth.write_text(json.dumps(document))
        model = self.data / "models" / "yolox_nano.onnx"
        recipe = ["--channels=bgr", "--normalize=raw", "--fit=letterbox", "--pad-align=top-left"]
        self.peak(f"score of {count}", "score", model, folder, "--truth", truth, *recipe, *flags)

    def on_cpu(self) -> None:
        model = self.data / "models" / "resnet18.onnx"
        session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])

        def infer(tensor: NDArray[Any]) -> NDArray[Any]:
            return np.asarray(session.run(None, {"input": tensor})[0])

        library = Path(onnxruntime.__file__).parent
        self.folder_to_results("folder, ONNX Runtime", 60, infer, model, "--onnxruntime", library)
        for side in (224, 1024):
            self.picture_to_tensor(side)
        run = ["run", "sample:classes", "--backend=builtin"]
        for count in (1000, 10_000):
            self.peak(f"{count} pictures", *run, self.folder(self.photo((320, 240)), count))
        for size in ((4000, 3000), (12_650, 9490)):
            self.peak(f"one picture of {size}", *run, self.photo(size))
        self.score_boxes(5000, "--onnxruntime", library)

    def on_gpu(self, runtimes: Path, bare_loop: Path) -> None:
        engines, trt = self.data / "engines", ["--tensorrt", runtimes / "trt-8.6"]
        for name, shape in [
            ("resnet18_fp16", "1x3x224x224"),
            ("resnet18_fp16", "32x3x224x224"),
            ("red_mask_1024", "1x3x1024x1024"),
            ("sepia_512", "1x3x512x512"),
        ]:
            engine, batch = engines / f"{name}.engine", shape.partition("x")[0]
            speed = json.loads(self.call("bench", engine, "--batch", batch, "--json", *trt))
            ours, graph = (speed[key]["total"]["median"] / 1e3 for key in ("ms", "graph_ms"))
            libraries = {
                **os.environ,
                "LD_LIBRARY_PATH": f"{trt[1]}:{os.getenv('LD_LIBRARY_PATH', '')}",
            }
            bare = float(subprocess.check_output([bare_loop, engine, shape], env=libraries)) / 1e3
            report(f"{name} at {shape}", ours, bare)
            report("  as a CUDA graph", graph, bare)

        # TensorRT 8.6.0 has no bindings for a current Python, so the plain loop runs RTX.
        engine, script = self.work / "rtx.engine", self.work / "exported.py"
        rtx = ["--tensorrt", runtimes / "rtx-1.6"]
        shapes = "input:" + ":".join(["1x3x224x224"] * 3)
        self.call(
            "build", self.data / "models/resnet18.onnx", "-o", engine, "--profile", shapes, *rtx
        )
        self.call("export", engine, "--to", "python", "-o", script, *rtx)
        model = runpy.run_path(str(script))["Model"]()

        def infer(tensor: NDArray[Any]) -> NDArray[Any]:
            return np.asarray(model.run({"input": tensor}).popitem()[1])

        self.folder_to_results(
            "folder, TensorRT", 320, infer, engines / "resnet18_fp16.engine", *trt
        )
        for side in (224, 1024):
            self.picture_to_tensor(side)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 5):
        sys.exit(__doc__)
    program, data, *gpu = (Path(path).resolve() for path in sys.argv[1:])
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(program, data, Path(work))
        bench.on_gpu(*gpu) if gpu else bench.on_cpu()
