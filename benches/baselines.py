"""Time the command line beside its fastest peers. docs/performance.md has the figures.

Usage: baselines.py ENGINESCOPE DATA [RUNTIMES BARE_LOOP]

DATA and RUNTIMES are as docs/testing.md describes. With the last two it measures on a GPU, and
needs torchvision and nvJPEG. Needs numpy, onnx, onnxruntime, opencv and pillow.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
import peers
from PIL import Image


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(repeats))


def report(what: str, ours: float, theirs: float) -> None:
    times = f"{ours * 1e3:.3f} ms against {theirs * 1e3:.3f} ms"
    print(f"{what}: {times}, {theirs / ours:.2f} times as fast", flush=True)


def peak_with_workers(process: int) -> int:
    """The sum of the peaks of a process and its children, in KiB."""
    try:
        lists = Path(f"/proc/{process}/task").glob("*/children")
        children = [int(child) for own in lists for child in own.read_text().split()]
        words = Path(f"/proc/{process}/status").read_text().partition("VmHWM:")[2].split()
    except OSError:
        return 0
    return (int(words[0]) if words else 0) + sum(map(peak_with_workers, children))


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

    def for_each_picture(self, count: int, *arguments: object) -> float:
        """Taking off the time for a few pictures leaves out starting and loading the model."""

        def whole(count: int) -> float:
            folder = self.folder(self.photo(), count)
            return seconds(lambda: self.call("run", *arguments, folder, "--normalize=imagenet"), 3)

        few = count // 10
        return (whole(count + few) - whole(few)) / count

    def peer(self, count: int, peer: peers.Peer) -> float:
        paths = sorted(self.folder(self.photo(), count).iterdir())
        peer(paths[: count // 10])
        return seconds(lambda: peer(paths), 3) / count

    def peak(self, what: str, *arguments: object) -> None:
        start = time.perf_counter()
        command = [str(part) for part in (self.program, *arguments)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            peak = 0
            # Not wait4's figure, which counts this process's own peak before the exec.
            while run.poll() is None:
                peak = max(peak, peak_with_workers(run.pid))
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

    def idle_model(self) -> Path:
        """A model that only averages its input, so that what is timed is the loading."""
        import onnx

        path = self.work / "idle.onnx"
        graph = "idle (float[1,3,224,224] x) => (float[1,3,1,1] y) { y = GlobalAveragePool(x) }"
        header = '<ir_version: 8, opset_import: ["" : 17]>'
        onnx.save(onnx.parser.parse_model(header + graph), path)
        return path

    def on_cpu(self) -> None:
        model = self.data / "models" / "resnet18.onnx"
        library = ["--onnxruntime", Path(onnxruntime.__file__).parent]
        for what, inferring in (("a folder", None), ("with ResNet-18", model)):
            ours = self.for_each_picture(40, inferring or self.idle_model(), *library)
            for name, load in (("Pillow", peers.with_pillow), ("OpenCV", peers.with_opencv)):
                theirs = self.peer(40, peers.threaded(load, inferring))
                report(f"{what}, beside {name}", ours, theirs)
        layers = [
            "layers",
            model,
            self.data / "photos" / "chelsea.png",
            "--normalize=imagenet",
            "--fp16",
        ]
        self.peak("layers, built in", *layers, "--backend=builtin")
        self.peak("layers, ONNX Runtime", *layers, *library)
        run = ["run", "sample:classes", "--backend=builtin"]
        for count in (1000, 10_000):
            self.peak(f"{count} pictures", *run, self.folder(self.photo((320, 240)), count))
        for size in ((4000, 3000), (12_650, 9490)):
            self.peak(f"one picture of {size}", *run, self.photo(size))
        self.score_boxes(1000, *library)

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

        mask = [engines / "red_mask_1024.engine", self.data / "photos" / "rocket.jpg", *trt]
        stages = json.loads(self.call("bench", *mask, "--json"))["end_to_end_ms"]
        print(f"a small JPEG to its mask: {sum(stages.values()):.1f} ms, as {stages}")
        resnet = [engines / "resnet18_fp16.engine", *trt]
        pictures = sorted((self.data / "labelled").glob("*/*"))[:24]
        found = seconds(lambda: self.call("find", *resnet, *pictures), 5)
        loaded = seconds(lambda: self.call("run", *resnet, pictures[0]), 5)
        print(f"find on 24 pictures: {found:.2f} s, where a run of one takes {loaded:.2f} s")

        on_cpu = self.for_each_picture(480, *resnet)
        for name, load in (("Pillow", peers.with_pillow), ("OpenCV", peers.with_opencv)):
            report(f"a folder, beside {name}", on_cpu, self.peer(160, peers.threaded(load, None)))
        on_gpu = self.for_each_picture(960, *resnet, "--decoder=nvjpeg")
        report("with nvJPEG, beside torchvision", on_gpu, self.peer(480, peers.with_torchvision))


if __name__ == "__main__":
    if len(sys.argv) not in (3, 5):
        sys.exit(__doc__)
    program, data, *gpu = (Path(path).resolve() for path in sys.argv[1:])
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(program, data, Path(work))
        bench.on_gpu(*gpu) if gpu else bench.on_cpu()
