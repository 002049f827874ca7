"""Hold `--decoder nvjpeg` to the CPU's pixels, and an engine's own input to an uploaded one.

Usage: check_decoder.py ENGINESCOPE DATA RUNTIMES [PART_OF_A_NAME...]

The arguments are those of check_gpu.py. nvJPEG must be installed.
"""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from check_gpu import Checker, disagreement, require, run
from gpu_cases import FLOAT16, FLOAT32, IMAGENET
from PIL import Image

ORIENTATION_TAG = 0x0112
RECIPES = [
    "--size 224x224",
    "--size 224x224 --fit crop --crop-fraction 0.875 --resizer pillow-bicubic --channels bgr",
    "--size 640x640 --fit letterbox --resizer opencv-linear --layout nhwc",
    "--size 96x64 --region 30,20,200,150 --resizer opencv-area --exif ignore",
    "--size 300x300 --fit letterbox --pad-with mirror --resizer pillow-lanczos",
]


class DecoderChecker(Checker):
    def jpeg(
        self, path: Path, number: int = 0, *, subsampling: int = 2, progressive: bool = False
    ) -> Path:
        """Each is another photo, turned another way."""
        photos = sorted((self.data / "photos").iterdir())
        exif = Image.Exif()
        exif[ORIENTATION_TAG] = 1 + number % 8
        photo = Image.open(photos[number % len(photos)])
        photo.crop((number, 0, *photo.size)).save(
            path, quality=95, exif=exif, subsampling=subsampling, progressive=progressive
        )
        return path

    def gives_the_cpus_pixels(self, recipe: str, work: Path) -> str:
        """With no chroma subsampling, the decoders differ only by rounding."""
        worst = 0.0
        for number in range(1, 7):
            picture = self.jpeg(work / "a.jpg", number, subsampling=0, progressive=number == 3)
            for decoder in ("cpu", "nvjpeg"):
                flags = [*recipe.split(), "--normalize=raw", "--decoder", decoder]
                out = work / f"{decoder}.npy"
                done = self.call("prepare", picture, "-o", out, *flags, log="debug")
                require(done.returncode == 0 and "on the CPU:" not in done.stderr, done.stderr)
                require(("Decoded with nvJPEG" in done.stderr) == (decoder != "cpu"), done.stderr)
            difference = np.abs(np.load(work / "cpu.npy") - np.load(work / "nvjpeg.npy"))
            require(
                difference.mean() < 1 and np.quantile(difference, 0.999) <= 4,
                (number, difference.mean(), difference.max()),
            )
            worst = max(worst, difference.mean())
        return f"off by {worst:.2f} levels on average"

    def feeds_the_engine(
        self, engine: str, recipe: str, tolerance: float, is_direct: bool, work: Path
    ) -> str:
        pictures = [self.jpeg(work / f"{number}.jpg", number) for number in range(6)]
        flags = [*recipe.split(), "--decoder=nvjpeg"]
        runtime = ["--tensorrt", self.runtimes / "trt-8.6", "--out", work / "out"]
        done = self.call("run", self.engine(engine), *pictures, *flags, *runtime, log="debug")
        require(done.returncode == 0, done.stderr)
        require(("pixels that were on the GPU" in done.stderr) == is_direct, done.stderr)
        model = self.onnx_file(engine)
        session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
        worst = 0.0
        for picture in pictures[::2]:
            self.json_lines("prepare", picture, "-o", work / "in.npy", "--model", model, *flags)
            wanted = session.run(None, {session.get_inputs()[0].name: np.load(work / "in.npy")})[0]
            (saved,) = (work / "out").glob(f"{picture.stem}.*.npy")
            worst = max(worst, disagreement(np.load(saved), wanted))
        require(worst <= tolerance, worst)
        return f"off by {worst:.0e}"

    def says_what_it_cannot_take(self, work: Path) -> str:
        sound = self.jpeg(work / "sound.jpg")
        Image.open(sound).convert("CMYK").save(work / "cmyk.jpg")
        (work / "cut.jpg").write_bytes(sound.read_bytes()[:5000])
        pictures = [work / "cmyk.jpg", work / "cut.jpg", self.data / "photos" / "coffee.png", sound]
        done = self.call("run", "sample:classes", *pictures, "--decoder=nvjpeg", "--json")
        lines = [json.loads(line) for line in done.stdout.splitlines()]
        on_cpu = ["cpu-decoder" in json.dumps(line) for line in lines]
        require(on_cpu == [True, False, True, False] and "cut off" in lines[1]["error"], lines)
        return "CMYK and PNG say that they went to the CPU"

    def compares_decoders(self, work: Path) -> str:
        flags = ["--vary", "decoder=cpu,nvjpeg", "--tensorrt", self.runtimes / "trt-8.6"]
        picture = self.jpeg(work / "a.jpg", 2)
        (found,) = self.json_lines(
            "compare", self.engine("resnet18_fp16"), picture, *IMAGENET.split(), *flags
        )
        error = found["variants"][1]["summary"]["relative_error"]
        require(0 < error < 0.1, found["variants"])
        return f"the outputs differ by {error:.0e}"

    def checks(self) -> Iterator[tuple[str, Callable[[Path], str]]]:
        for recipe in RECIPES:
            yield recipe, partial(self.gives_the_cpus_pixels, recipe)
        for engine, recipe, tolerance, is_direct in [
            ("resnet18_fp16", IMAGENET, FLOAT16[0], True),
            ("nhwc_two_classes", "--normalize raw --channels bgr", FLOAT32[0], True),
            ("half_io", "--fit letterbox --channels bgr", FLOAT16[0], True),
            ("uint8_input", "", FLOAT32[0], True),
            ("tint_chw32", "", FLOAT32[0], False),
        ]:
            yield (
                f"nvJPEG into {engine}",
                partial(self.feeds_the_engine, engine, recipe, tolerance, is_direct),
            )
        yield "files that nvJPEG does not take", self.says_what_it_cannot_take
        yield "the decoders side by side", self.compares_decoders


if __name__ == "__main__":
    run(DecoderChecker, __doc__)
