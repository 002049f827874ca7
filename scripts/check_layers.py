"""Hold `layers` and its mended files to real engines on a GPU.

Usage: check_layers.py ENGINESCOPE DATA RUNTIMES [PART_OF_A_NAME...]

The arguments are those of check_gpu.py. DATA/scripts/make_cases.py must have filled DATA/cases.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from check_gpu import Checker, disagreement, require, run
from gpu_cases import FLOAT16

BATCH_OF_32 = "input:1x3x224x224:32x3x224x224:32x3x224x224"


class LayerChecker(Checker):
    @property
    def photo(self) -> Path:
        return self.data / "photos" / "chelsea.png"

    @property
    def rtx(self) -> list[object]:
        return ["--tensorrt", self.runtimes / "rtx-1.6"]

    def error_of(self, engine: Path, model: Path, work: Path, *recipe: object) -> float:
        """The engine's distance from ONNX Runtime's run of the original file."""
        (line,) = self.json_lines("run", engine, self.photo, "--out", work, *recipe, *self.rtx)
        self.json_lines("prepare", self.photo, "-o", work / "in.npy", "--model", model, *recipe)
        session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
        (wanted,) = session.run(None, {session.get_inputs()[0].name: np.load(work / "in.npy")})
        return disagreement(np.load(work / f"chelsea.{line['output']}.npy"), wanted)

    def all_float16(self, model: Path, work: Path) -> Path:
        """With inputs this small nothing overflows, so no node is kept in float32."""
        half, engine = work / "half.onnx", work / "half.engine"
        (found,) = self.json_lines("layers", model, self.photo, "--std=100,100,100", "-o", half)
        require(not found["keep_float32"], found["keep_float32"])
        self.json_lines("build", half, "-o", engine, *self.rtx)
        return engine

    def is_mended(self, name: str, work: Path) -> str:
        model = self.data / name
        before = self.error_of(self.all_float16(model, work), model, work)
        mended, engine = work / "mended.onnx", work / "mended.engine"
        self.json_lines("layers", model, self.photo, "-o", mended)
        self.json_lines("build", mended, "-o", engine, *self.rtx)
        after = self.error_of(engine, model, work)
        self.json_lines("build", model, "--fp16", "-o", engine, *self.rtx)
        built = self.error_of(engine, model, work)
        said = f"off by {before:.0e} in float16, {after:.0e} mended, {built:.0e} by build --fp16"
        require(not before <= FLOAT16[0] and after <= FLOAT16[0] and built <= FLOAT16[0], said)
        return said

    def is_bisected(self, name: str, culprit: str, work: Path) -> str:
        model = self.data / name
        against = ["--against", self.all_float16(model, work), *self.rtx]
        (found,) = self.json_lines("layers", model, self.photo, *against)
        require(found["culprit"] == culprit and not found["simulated"], found["message"])
        return " ".join([found["message"], *found["caveats"][:2]])

    def bisects_a_deep_model(self, work: Path) -> str:
        """This ResNet-18 multiplies its input by 255, so that large inputs overflow inside it."""
        model = self.data / "cases" / "odd_recipe.onnx"
        engine = work / "half.engine"
        flags = ["--profile", "x:" + ":".join(["1x3x224x224"] * 3), *self.rtx]
        self.json_lines("layers", model, self.photo, "--std=255,255,255", "-o", work / "half.onnx")
        self.json_lines("build", work / "half.onnx", "-o", engine, *flags)
        large = [self.photo, "--std=0.01,0.01,0.01"]
        (simulated,) = self.json_lines("layers", model, *large, "--fp16")
        (found,) = self.json_lines("layers", model, *large, "--against", engine, *self.rtx)
        nodes = [layer["node"] for layer in found["layers"]]
        require(found["culprit"] and not found["simulated"], found["message"])
        # A fusion may carry an overflow through a node or two in float32.
        distance = nodes.index(found["culprit"]) - nodes.index(simulated["culprit"])
        require(0 <= distance <= 3, (found["culprit"], simulated["culprit"]))
        return " ".join([found["message"], *found["caveats"][:2]])

    def says_of_engine(self, engine: str, expected: list[str], _: Path) -> str:
        """These engines' runtime has no builder beside it."""
        against = ["--against", self.engine(engine), "--tensorrt", self.runtimes / "trt-8.6"]
        (found,) = self.json_lines("layers", self.onnx_file(engine), self.photo, *against)
        require(all(words in found["message"] for words in expected), found["message"])
        return str(found["message"])

    def is_faster(self, work: Path) -> str:
        model, mended = self.data / "models" / "resnet18.onnx", work / "mended.onnx"
        self.json_lines("layers", model, self.photo, "--normalize=imagenet", "-o", mended)
        times = []
        for file in (model, mended):
            engine = work / f"{file.stem}.engine"
            self.json_lines("build", file, "-o", engine, "--profile", BATCH_OF_32, *self.rtx)
            (speed,) = self.json_lines("bench", engine, "--batch", 32, *self.rtx)
            times.append(speed["ms"]["compute"]["median"])
        error = self.error_of(engine, model, work, "--normalize=imagenet")
        said = f"{times[0]:.2f} ms in float32, {times[1]:.2f} ms mended, off by {error:.0e}"
        require(times[1] < times[0] and error <= FLOAT16[0], said)
        return said

    def checks(self) -> Iterator[tuple[str, Callable[[Path], str]]]:
        models = {"graphs/half_overflow.onnx": "x", "cases/norm_in_parts.onnx": "square"}
        for name, culprit in models.items():
            yield f"{name} is mended", partial(self.is_mended, name)
            yield f"{name} is bisected", partial(self.is_bisected, name, culprit)
        yield "an overflow deep in ResNet-18 is bisected", self.bisects_a_deep_model
        yield "a mended ResNet-18 is faster", self.is_faster
        for engine, expected in [
            ("resnet18_fp16", ["No node goes wrong"]),
            ("half_overflow", ["differ", "no builder", "simulation", "overflows"]),
        ]:
            yield f"{engine} with no builder", partial(self.says_of_engine, engine, expected)


if __name__ == "__main__":
    run(LayerChecker, __doc__)
