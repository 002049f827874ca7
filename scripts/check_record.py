"""Record small programs on a GPU, and check that each is shown its mistake and is not disturbed.

Usage: check_record.py ENGINESCOPE DATA RUNTIMES CPP_PROGRAM

DATA and RUNTIMES are as docs/testing.md describes, and CPP_PROGRAM is recorded/mistakes.cpp, built
against TensorRT 8.6. Needs pillow, cuda-bindings, and the bindings of TensorRT-RTX and of lean
TensorRT.
"""

import json
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from PIL import Image

PYTHON_PROGRAM = Path(__file__).resolve().parent / "recorded" / "mistakes.py"
DYNAMIC = ("class_map_batch4", "nhwc_features")


class Case(NamedTuple):
    mistake: str
    model: str
    pictures: int
    codes: list[str]
    runs: int = 1


FIVE = [
    Case("never-resized", "red_mask_1024", 1, ["size"]),
    Case("reshaped", "sepia_512", 1, ["layout"]),
    Case("batch-twice", "class_map_batch4", 4, ["buffer"]),
    Case("planar", "nhwc_features", 1, ["layout"]),
    Case("hundred", "nhwc_two_classes", 100, ["layout", "buffer"]),
    Case("none", "sepia_512", 1, []),
]
ONLY_IN_CPP = [
    Case("quarter", "sepia_512", 1, ["incomplete"]),
    Case("threads", "sepia_512", 1, [], runs=3),
    *(Case(way, "sepia_512", 1, []) for way in ("enqueue-v2", "execute-v2", "graph")),
]


def call(work: Path, *command: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, cwd=work)


def pictures_for(case: Case, work: Path) -> list[Path]:
    """Different parts of a photo, at the input's size unless the mistake needs another."""
    shape = shape_of(case, work)
    height, width = shape[1:3] if shape[3] == 3 else shape[2:]
    size = (1632, 1216) if case.mistake == "never-resized" else (width, height)
    photo = Image.open(data / "photos" / "coffee.png").convert("RGB")
    paths = [work / f"{number}.ppm" for number in range(case.pictures)]
    for number, path in enumerate(paths):
        photo.crop((2 * number, number, 600, 400)).resize(size).save(path)
    return paths


def shape_of(case: Case, work: Path) -> list[int]:
    """The input's shape, from the profile of the test data's engine."""
    engine, runtime = data / "engines" / f"{case.model}.engine", runtimes / "trt-8.6"
    model = json.loads(
        call(work, program, "inspect", engine, "--tensorrt", runtime, "--json").stdout
    )
    name = model["inputs"][0]["name"]
    return list(model["profiles"][0][name]["max" if case.mistake == "batch-twice" else "opt"])


def graph_of(case: Case) -> Path:
    return data / "graphs" / f"{case.model}.onnx"


def command_for(runtime: str, case: Case, work: Path) -> list[object]:
    if runtime == "C++ on 8.6":
        return [cpp_program, case.mistake, data / "engines" / f"{case.model}.engine"]
    if runtime == "Python on lean 10":
        with tarfile.open(data / "engines" / "special" / "portable.tar.xz") as archive:
            archive.extractall(work, filter="data")
        engine = work / f"{case.model}_portable.engine"
        return [sys.executable, PYTHON_PROGRAM, "tensorrt_lean", case.mistake, engine]
    engine = work / "rtx.engine"
    flags: list[object] = ["--tensorrt", runtimes / "rtx-1.6"]
    if case.model in DYNAMIC:
        shape = "x".join(map(str, shape_of(case, work)))
        flags += ["--profile", f"input:{shape}:{shape}:{shape}"]
    call(work, program, "build", graph_of(case), "-o", engine, *flags)
    return [sys.executable, PYTHON_PROGRAM, "tensorrt_rtx", case.mistake, engine]


def check(runtime: str, case: Case) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        command = [*command_for(runtime, case, work), *pictures_for(case, work)]
        alone = call(work, *command)
        recorded = call(work, program, "record", "--json", "--", *command)
    recording = json.loads(recorded.stdout or "null") or {"runs": [], "differences": []}
    # NumPy refuses the picture that was never resized, so that program fails before any run.
    fails_first = case.mistake == "never-resized" and "Python" in runtime
    differences = (recording["runs"] or [recording])[0]["differences"]
    # TensorRT's own warnings start with the time.
    printed = [line for line in alone.stdout.splitlines() if not line.startswith("[")]
    is_right = (
        [own["code"] for own in differences] == case.codes
        and len(recording["runs"]) == (0 if fails_first else case.runs)
        and all(run["matched"] and run["model"] and run["outputs"] for run in recording["runs"])
        and recording.get("status") == alone.returncode == int(fails_first)
        and all(line in recorded.stderr for line in printed)
    )
    detail = " ".join(own["message"] for own in differences) if is_right else f"{recorded}"
    print(f"{'ok  ' if is_right else 'FAIL'}  {case.mistake}, {runtime}: {detail}", flush=True)
    return is_right


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    program, data, runtimes, cpp_program = (Path(path).resolve() for path in sys.argv[1:])
    checks = [("C++ on 8.6", case) for case in FIVE + ONLY_IN_CPP]
    checks += [("Python on RTX 1.6", case) for case in FIVE]
    checks += [("Python on lean 10", Case("planar", "nhwc_features", 1, ["layout"]))]
    with ThreadPoolExecutor(6) as threads:
        results = list(threads.map(check, *zip(*checks, strict=True)))
    print(f"{sum(results)} passed, {results.count(False)} failed")
    sys.exit(not all(results))
