"""Run real engines on a GPU, and compare each with its ONNX file in ONNX Runtime.

Usage: check_gpu.py ENGINESCOPE DATA RUNTIMES [PART_OF_A_NAME...]

DATA holds engines/, graphs/, models/ and photos/, and RUNTIMES a folder for each runtime, both as
docs/testing.md describes. Needs numpy, onnxruntime and pillow, and for the exported Python,
cuda-bindings and the bindings of TensorRT-RTX 1.6 and of lean TensorRT 10.16.
"""

import contextlib
import io
import json
import os
import re
import runpy
import shlex
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from gpu_cases import BATCHES, CASES, IMAGENET, Case
from numpy.typing import NDArray
from PIL import Image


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


def as_input(values: tuple[int, ...], port: onnxruntime.NodeArg) -> NDArray[Any]:
    dtype = np.float32 if port.type == "tensor(float)" else np.int32
    return np.array(values, dtype).reshape([n if isinstance(n, int) else 1 for n in port.shape])


@dataclass(frozen=True)
class Checker:
    """The program under test, and where its material lies."""

    program: Path
    data: Path
    runtimes: Path
    # Where the archive of version-compatible engines has been unpacked.
    unpacked: Path

    def call(self, *arguments: object, log: str = "") -> subprocess.CompletedProcess[str]:
        command = [str(part) for part in (self.program, *arguments)]
        environment = {**os.environ, "ENGINESCOPE_LOG": log}
        return subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=300, check=False
        )

    def json_lines(self, *arguments: object) -> list[Any]:
        done = self.call(*arguments, "--json")
        require(done.returncode == 0, done.stderr)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def engine(self, name: str) -> Path:
        folders = [self.unpacked, self.data / "engines/special", self.data / "engines"]
        paths = [folder / f"{name}.engine" for folder in folders]
        return next((path for path in paths if path.exists()), paths[-1])

    def runtime_flags(self, engine: str, runtime: str) -> list[object]:
        flags: list[object] = ["--tensorrt", self.runtimes / runtime]
        if engine.endswith("_portable"):
            flags += ["--allow-host-code"]
        if engine.endswith("_no_runtime") and runtime != "lean-8":
            flags += ["--lean-runtime", self.runtimes / "lean-8"]
        return flags

    def onnx_file(self, engine: str) -> Path:
        name = re.sub(r"_(fp16|hwc8?|chw\d+|rtx_.*|portable|no_runtime|int8)$", "", engine)
        return next(self.data.glob(f"*/{name}.onnx"))

    def pictures(self, case: Case, folder: Path) -> Iterator[Path]:
        """Write pictures that all differ, so that a result in the wrong place cannot pass."""
        photos = sorted((self.data / "photos").iterdir())
        for number in range(len(case.sizes) or case.pictures):
            picture = Image.open(photos[number % len(photos)]).convert("RGB")
            picture = picture.crop((number * 2, number, *picture.size))
            path = folder / f"{number}.png"
            (picture.resize(case.sizes[number][:2]) if case.sizes else picture).save(path)
            yield path

    def agrees(self, case: Case, work: Path) -> str:
        pictures = list(self.pictures(case, work))
        recipe = case.recipe.split()
        runtime = self.runtime_flags(case.engine, case.runtime)
        engine = self.engine(case.engine)
        onnx_file = self.onnx_file(case.engine)
        if case.build is not None:
            engine = work / "built.engine"
            self.json_lines("build", onnx_file, "-o", engine, *case.build.split(), *runtime)
        extra = [f"--input={name}={','.join(map(str, values))}" for name, values in case.inputs]
        flags = [*recipe, *extra, *runtime, "--out", work]
        lines = self.json_lines("run", engine, *pictures, *flags)
        require({(x["backend"], x["view"]) for x in lines} == {("tensorrt", case.view)}, lines[0])
        batches = tuple(line["batch"] for line in lines)
        require(batches == (case.batches or (1,) * len(pictures)), batches)
        profiles = [line["profile"] for line in lines]
        require(not case.sizes or profiles == [size[2] for size in case.sizes], profiles)

        session = onnxruntime.InferenceSession(onnx_file, providers=["CPUExecutionProvider"])
        worst = 0.0
        for picture, line in zip(pictures, lines, strict=True):
            shape = line["input_shape"]
            tensor = work / "input.npy"
            height, width = shape[1:3] if shape[3] == 3 else shape[2:]
            size = [] if "--size" in recipe else ["--size", f"{width}x{height}"]
            self.json_lines("prepare", picture, "-o", tensor, "--model", onnx_file, *recipe, *size)
            first, *others = session.get_inputs()
            values = {
                other.name: as_input(dict(case.inputs)[other.name], other) for other in others
            }
            references = session.run(None, {first.name: np.load(tensor), **values})
            for output, reference in zip(session.get_outputs(), references, strict=True):
                found = np.load(work / f"{picture.stem}.{output.name.replace(':', '_')}.npy")
                error = disagreement(found, reference)
                require(error <= case.tolerance[found.dtype.kind != "f"], f"off by {error:.1e}")
                worst = max(worst, error)
        return f"{len(pictures)} pictures, off by {worst:.0e}"

    def says(self, engine: str, runtime: str, flags: str, expected: list[str], _: Path) -> str:
        """Run an engine that must fail, or warn, in these words."""
        photo = self.data / "photos" / "coffee.png"
        library = self.runtimes / runtime
        done = self.call("run", self.engine(engine), photo, "--tensorrt", library, *flags.split())
        said = done.stdout + done.stderr
        require(done.returncode in (0, 1) and all(words in said for words in expected), said)
        return next(line for line in said.splitlines() if expected[0] in line).strip()

    def lists_layers(self, runtime: str, precision: str, work: Path) -> str:
        engine = self.engine("resnet18_fp16")
        flags = ["--tensorrt", self.runtimes / runtime]
        if runtime != "trt-8.6":
            engine = work / "built.engine"
            self.json_lines("build", "sample:classes", "-o", engine, *flags)
        (info,) = self.json_lines("inspect", engine, "--layers", *flags)
        precisions = [layer["precision"] for layer in info["layers"]]
        require(precision in precisions and info["device_bytes"] > 0, info["layers"][:3])
        return f"{precisions.count(precision)} of {len(precisions)} layers in {precision}"

    def lists_layers_of_two_profiles(self, _: Path) -> str:
        flags = ["--layers", "--tensorrt", self.runtimes / "trt-8.6"]
        (info,) = self.json_lines("inspect", self.engine("esrgan_slim_x4"), *flags)
        require(info["layers"] and all(layer["kind"] for layer in info["layers"]), info["layers"])
        return f"{len(info['layers'])} layers"

    def passes_self_test(self, runtime: str, _: Path) -> str:
        (found,) = self.json_lines("doctor", "--self-test", "--tensorrt", self.runtimes / runtime)
        tested = found["runtimes"][0]["self_test"]
        require(found["gpus"] and tested["status"] == "passed", found)
        return f"{found['gpus'][0]['name']}, driver {found['driver']}: {tested['message']}"

    def runs_remotely(self, work: Path) -> str:
        """An engine with a metadata prefix, sent to a worker that finds its runtime by itself."""
        prefix = json.dumps({"task": "classify"}).encode()
        engine = work / "prefixed.engine"
        plain = self.engine("nhwc_two_classes").read_bytes()
        engine.write_bytes(len(prefix).to_bytes(4, "little") + prefix + plain)
        folders = ":".join(str(folder) for folder in sorted(self.runtimes.iterdir()))
        remote = shlex.join(["env", f"LD_LIBRARY_PATH={folders}", str(self.program), "worker"])
        (line,) = self.json_lines("run", engine, "sample:classes/apple.jpg", "--remote", remote)
        (other,) = self.json_lines(
            "run", self.engine("tint_rtx_1_6"), "sample:classes/apple.jpg", "--remote", remote
        )
        require("8.6" in line["runtime"] and "1.6" in other["runtime"], (line, other))
        return f"{line['runtime']}, {other['runtime']}"

    def logs(self, _: Path) -> str:
        """The log must name the runtime, the profiles and the run, and hold TensorRT's messages."""
        photo = self.data / "photos" / "coffee.png"
        flags = ["--size", "200x400", "--tensorrt", self.runtimes / "trt-8.6"]
        done = self.call("run", self.engine("esrgan_slim_x4"), photo, *flags, log="debug")
        expected = ["Loaded TensorRT 8.6.0", "max=2×3×512×256", "Running profile=1", "TensorRT: "]
        require(done.returncode == 0 and all(words in done.stderr for words in expected), done)
        return f"{len(done.stderr.splitlines())} lines"

    def compares(self, engine: str, tolerance: float, expected: str, _: Path) -> str:
        flags = ["--against", self.onnx_file(engine), "--tensorrt", self.runtimes / "trt-8.6"]
        photos = self.data / "photos"
        done = self.call("compare", self.engine(engine), photos, *flags, "--tolerance", tolerance)
        said = done.stdout.splitlines()[-1].strip() if done.stdout else done.stderr
        require(expected in said and done.returncode == int("NaN" in expected), done)
        return said

    def runs_when_built_without_gpu(self, work: Path) -> str:
        """Run an engine that TensorRT-RTX built while it could see no GPU."""
        engine = work / "rtx.engine"
        runtime = ["--tensorrt", self.runtimes / "rtx-1.6"]
        no_gpu = shlex.join(["env", "CUDA_VISIBLE_DEVICES=", str(self.program), "worker"])
        self.json_lines("build", "sample:classes", "-o", engine, *runtime, "--remote", no_gpu)
        recipe = ["--normalize", "imagenet", "--fit", "crop"]
        lines = self.json_lines("run", engine, "sample:classes", *recipe, *runtime)
        found = [line["top"][0]["index"] for line in lines]
        require(found == [0, 2, 3, 5, 6], found)
        return f"classes {found}"

    def is_timed(self, engine: str, runtime: str, batches: list[int], work: Path) -> str:
        flags = ["--tensorrt", self.runtimes / runtime]
        file = self.engine(engine)
        if not file.exists():
            file = work / "built.engine"
            shapes = f"input:{BATCHES}"
            self.json_lines(
                "build", self.onnx_file(engine), "-o", file, "--profile", shapes, *flags
            )
        (speed,) = self.json_lines("bench", file, "--runs", 50, *flags)
        upload, compute, download, total = (stage["median"] for stage in speed["ms"].values())
        require(0.7 * total < upload + compute + download < 1.5 * total, speed["ms"])
        require([at["batch"] for at in speed["batches"]] == batches, speed["batches"])
        layers = sum(layer["ms"] for layer in speed["layers"])
        require(0.3 * compute < layers < 10 * compute, (compute, speed["layers"]))
        # An output whose shape depends on the data makes the engine wait, which no graph can.
        require((engine == "bright_points") == bool(speed["graph_error"]), speed["graph_error"])
        graph = speed["graph_ms"] and speed["graph_ms"]["compute"]["median"]
        require(not graph or graph > 0.2 * compute, speed["graph_ms"])
        return (
            f"{compute:.3f} ms, as a graph {graph}; {len(speed['layers'])} layers in {layers:.3f}"
        )

    def exports(self, model: str, recipe: str, build: str, work: Path) -> str:
        """The exported Python must give the app's outputs, and print the app's classes."""
        engine = work / "built.engine"
        script = work / "exported.py"
        runtime = ["--tensorrt", self.runtimes / "rtx-1.6"]
        photo = self.data / "photos" / "coffee.png"
        flags = [*recipe.split(), *runtime]
        self.json_lines("build", self.onnx_file(model), "-o", engine, *build.split(), *runtime)
        self.json_lines("export", engine, photo, "--to", "python", "-o", script, *flags)
        (line,) = self.json_lines("run", engine, photo, "--out", work, *flags)
        program = runpy.run_path(str(script))
        outputs = program["Model"]().run({program["INPUT"]: program["preprocess"](photo)})
        reference = np.load(work / f"coffee.{line['output'].replace(':', '_')}.npy")
        error = disagreement(outputs[line["output"]], reference)
        require(error <= 2e-2, f"off by {error:.1e}")
        with contextlib.chdir(work), contextlib.redirect_stdout(io.StringIO()) as printed:
            program["main"]([str(photo)] * 2)
        found = [str(each["index"]) for each in line.get("top", []) + line.get("boxes", [])]
        require(set(found[:1]) <= set(printed.getvalue().split()), printed.getvalue())
        return f"{line['view']}, off by {error:.0e}"

    def exports_for_lean(self, engine: str, work: Path) -> str:
        """As `exports`, in a process of its own, since one can hold only one TensorRT."""
        photo = self.data / "photos" / "coffee.png"
        flags = [self.engine(engine), photo, *self.runtime_flags(engine, "lean-10")]
        (export,) = self.json_lines("export", *flags, "--to", "python", "-o", work / "infer.py")
        (line,) = self.json_lines("run", *flags, "--out", work)
        require("tensorrt-lean-cu13==10.16.1.11.*" in export["text"], export["text"][:300])
        code = (
            "import sys, numpy, infer\n"
            "model, tensor = infer.Model(), infer.preprocess(sys.argv[1])\n"
            "first = tensor[..., :32, :32] if hasattr(infer, 'BY_DATA') else tensor\n"
            "model.run({infer.INPUT: numpy.ascontiguousarray(first / 2)})\n"
            "outputs = model.run({infer.INPUT: tensor})\n"
            "numpy.save('found.npy', outputs[sys.argv[2]])"
        )
        library = next((self.runtimes / "lean-10").rglob("libnvinfer_lean.so*"))
        environment = {**os.environ, "LD_LIBRARY_PATH": str(library.parent)}
        command = [sys.executable, "-c", code, str(photo), line["output"]]
        done = subprocess.run(command, cwd=work, env=environment, capture_output=True, check=False)
        require(done.returncode == 0, done.stderr)
        reference = np.load(work / f"coffee.{line['output']}.npy")
        error = disagreement(np.load(work / "found.npy"), reference)
        require(error <= 1e-3, f"off by {error:.1e}")
        return f"off by {error:.0e}"

    def takes_int8(self, work: Path) -> str:
        """With its scale, an int8 input must give what its ONNX file gives for floats."""
        flags = [self.data / "photos" / "coffee.png", "--normalize", "signed", "--out"]
        scaled = ["--input-scale", 1 / 127, "--tensorrt", self.runtimes / "trt-8.6"]
        (line,) = self.json_lines("run", self.engine("tint_int8"), *flags, work / "int8", *scaled)
        self.json_lines("run", self.onnx_file("tint"), *flags, work / "float")
        found, wanted = (np.load(work / kind / "coffee.output.npy") for kind in ("int8", "float"))
        error = disagreement(found, wanted)
        require(error <= 3e-2 and not line["findings"], (error, line["findings"]))
        return f"off by {error:.0e}"

    def checks(self) -> Iterator[tuple[str, Callable[[Path], str]]]:
        for case in CASES:
            verb = "on" if case.build is None else "built by"
            yield f"{case.engine} {verb} {case.runtime}", partial(self.agrees, case)
        yield "layers on trt-8.6", partial(self.lists_layers, "trt-8.6", "float16")
        yield "layers of two profiles", self.lists_layers_of_two_profiles
        yield "layers on rtx-1.6", partial(self.lists_layers, "rtx-1.6", "float32")
        for runtime in ("rtx-1.4", "rtx-1.5", "rtx-1.6"):
            yield f"self-test of {runtime}", partial(self.passes_self_test, runtime)
        yield "compare shows NaNs", partial(self.compares, "half_overflow", 1.0, "NaN or infinite")
        yield "compare passes", partial(self.compares, "resnet18_fp16", 0.03, "relative error")
        for engine, runtime, batches in [
            ("resnet18_fp16", "trt-8.6", [1, 2, 4, 8, 16, 32]),
            ("bright_points", "trt-8.6", [1]),
            ("tint_rtx_1_4", "rtx-1.4", [1]),
            ("resnet18", "rtx-1.6", [1, 2, 4, 8]),
        ]:
            yield f"bench of {engine}", partial(self.is_timed, engine, runtime, batches)
        for model, recipe, build in [
            ("resnet18", IMAGENET, f"--profile input:{BATCHES}"),
            ("red_mask_1024", "", ""),
            ("sepia_512", "", ""),
            ("yolox_nano", "--channels bgr --normalize raw --fit letterbox", ""),
        ]:
            yield f"exported Python for {model}", partial(self.exports, model, recipe, build)
        for engine in ("tint_portable", "bright_points_portable", "tint_no_runtime"):
            yield f"exported Python for {engine}", partial(self.exports_for_lean, engine)
        yield "int8 input", self.takes_int8
        yield "log", self.logs
        yield "remote worker", self.runs_remotely
        yield "engine built with no GPU", self.runs_when_built_without_gpu
        for engine, runtime, flags, expected in [
            ("esrgan_slim_x4", "trt-8.6", "--size 300x300", ["axis 2 (height)", "at most 256"]),
            ("resnet18_fp16", "trt-8.6", "--batch 33", ["at most 32"]),
            ("half_overflow", "trt-8.6", "", ["non-finite"]),
            ("tint", "trt-8.6", "--device 99", ["no GPU 99"]),
            ("tint_rtx_1_4", "rtx-1.6", "", ["built by TensorRT-RTX 1.4.0", "1.6.1"]),
            ("tint", "lean-10", "", ["built by TensorRT 8.6.0.12", "10.16", "pip install"]),
            ("tint_portable", "lean-10", "", ["holds CPU code", "--allow-host-code"]),
            ("tint_no_runtime", "lean-10", "", ["--lean-runtime"]),
            ("tint_int8", "trt-8.6", "", ["clipped-input", "--input-scale"]),
            ("tint", "lean-11", "", ["built by TensorRT 8.6.0.12", "11.4", "pip install"]),
            ("shape_input", "trt-8.6", "--input size=16,300", ["value 1 is 300", "16 to 256"]),
            ("esrgan_slim_x4", "trt-8.6", "--size 400x200 --use-profile 1", ["profile 1 takes"]),
        ]:
            name = f"{engine} on {runtime} explains itself"
            yield name, partial(self.says, engine, runtime, flags, expected)


def main(checker: Checker, only: list[str]) -> int:
    passed = failed = 0
    for name, check in checker.checks():
        if only and not any(part in name for part in only):
            continue
        start = time.monotonic()
        with tempfile.TemporaryDirectory() as work:
            try:
                verdict = f"ok    {name}: {check(Path(work))}"
                passed += 1
            except Exception as error:
                verdict = f"FAIL  {name}: {error!r}"
                failed += 1
        print(f"{verdict} ({time.monotonic() - start:.1f} s)", flush=True)
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0 or passed == 0)


def run(kind: type[Checker], usage: str | None) -> None:
    if len(sys.argv) < 4:
        sys.exit(usage)
    onnxruntime.set_default_logger_severity(3)
    program, data, runtimes = (Path(path).resolve() for path in sys.argv[1:4])
    with tempfile.TemporaryDirectory() as unpacked:
        with tarfile.open(data / "engines/special/portable.tar.xz") as archive:
            archive.extractall(unpacked, filter="data")
        sys.exit(main(kind(program, data, runtimes, Path(unpacked)), sys.argv[4:]))


if __name__ == "__main__":
    run(Checker, __doc__)
