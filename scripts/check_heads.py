"""Build an engine of each model in heads/, and hold its results to an independent decoder's.

Usage: check_heads.py ENGINESCOPE DATA TENSORRT [MODEL...]

DATA is the test data of docs/testing.md, and TENSORRT a runtime that can build. An engine has
neither a graph nor metadata, so this shows what is decided from shapes and values alone.
Needs a GPU and onnx.
"""

import json
import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx

Json = dict[str, Any]
PIXELS, IOU, SHARE, UNSEEN = 2, 0.9, 0.01, 0.1
# Their files do not hold all that decoding needs.
UNDECIDABLE = ("blazeface_short", "fastestdet")
CRASH_THE_BUILDER = ("yolo11n_seg_320", "yolov8n_pose_320")
BUILD_FLAGS = {"ppocr_v4_rec": ["--profile", "x:1x3x48x32:1x3x48x512:1x3x48x1024"]}


def without_idle_transposes(source: Path, out: Path) -> Path:
    """Bypass each Transpose that moves only axes of length 1, before a Reshape.

    No value changes. TensorRT-RTX 1.4 to 1.6 crash on one in YOLO's binned distances.
    """
    model = onnx.shape_inference.infer_shapes(onnx.load(source))
    shapes = {value.name: value.type.tensor_type.shape.dim for value in model.graph.value_info}
    sources = {}
    for node in model.graph.node:
        if node.op_type == "Transpose" and node.attribute and shapes.get(node.input[0]):
            shape = shapes[node.input[0]]
            moved = [axis for axis in node.attribute[0].ints if shape[axis].dim_value != 1]
            if moved == sorted(moved):
                sources[node.output[0]] = node.input[0]
        elif node.op_type == "Reshape":
            node.input[0] = sources.get(node.input[0], node.input[0])
    onnx.save(model, out)
    return out


def are_near(found: list[Any], expected: list[Any]) -> bool:
    pairs = zip(found, expected, strict=True)
    return all(math.dist(own[:2], other[:2]) <= PIXELS for own, other in pairs)


def is_unseen(*answers: list[Any]) -> bool:
    return all(len(point) > 2 and point[2] is not None and point[2] < UNSEEN for point in answers)


def iou(first: list[float], second: list[float]) -> float:
    def area(left: float, top: float, right: float, bottom: float) -> float:
        return max(right - left, 0) * max(bottom - top, 0)

    shared = area(*map(max, first[:2], second[:2]), *map(min, first[2:], second[2:]))
    return shared / (area(*first) + area(*second) - shared)


def is_same_object(found: Json, expected: Json) -> bool:
    if found["index"] != expected["class"]:
        return False
    if "corners" in expected:
        return are_near(found["corners"], expected["corners"])
    return (
        iou(found["xyxy"], expected["box"]) >= IOU
        and are_near(found.get("keypoints", []), expected.get("points", []))
        and abs(found.get("mask_share", 0) - expected.get("mask", {}).get("share", 0)) <= SHARE
    )


def agrees(line: Json, expected: Json) -> bool:
    if "detections" in expected:
        found, wanted = line["boxes"], expected["detections"]
        missed = [one for one in wanted if not any(is_same_object(own, one) for own in found)]
        # Among hundreds, a few lie right at the threshold.
        return max(len(missed), abs(len(found) - len(wanted))) <= len(wanted) // 50
    if "points" in expected:
        # A point that is out of sight has no peak, so the least rounding moves it anywhere.
        pairs = zip(line["keypoints"], expected["points"], strict=True)
        return all(are_near([own], [other]) for own, other in pairs if not is_unseen(own, other))
    if "text" in expected:
        return bool(line["text"] == expected["text"])
    if "length" in expected:
        return math.isclose(line["embedding"]["norm"], expected["length"], rel_tol=0.01)
    shares = {str(row["index"]): row["share"] for row in line["classes"]}
    wanted = expected.get("shares") or {"1": expected["share"]}
    return all(abs(shares.get(index, 0) - share) <= SHARE for index, share in wanted.items())


@dataclass(frozen=True)
class Checker:
    program: Path
    data: Path
    tensorrt: Path

    def call(self, *arguments: object) -> Json:
        command = [self.program, *arguments, "--tensorrt", self.tensorrt, "--json"]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(done.stderr)
        return dict(json.loads(done.stdout))

    def check(self, model: str, engine: Path) -> None:
        heads = self.data / "heads"
        onnx_file = heads / "models" / f"{model}.onnx"
        if model in CRASH_THE_BUILDER:
            onnx_file = without_idle_transposes(onnx_file, engine.with_suffix(".onnx"))
        self.call("build", onnx_file, "-o", engine, *BUILD_FLAGS.get(model, []))
        for name, expected in json.loads((heads / f"expected/{model}.json").read_text()).items():
            flags = ["--recipe", heads / "recipes" / f"{model}.toml"]
            if "text" in expected:
                characters = heads / "labels/ppocr_v4_characters.txt"
                flags += ["--labels", characters, "--size", f"{expected['width']}x48"]
            line = self.call("run", engine, next(self.data.glob(f"**/photos/{name}")), *flags)
            codes = [finding["code"] for finding in line["findings"]]
            if model in UNDECIDABLE:
                is_right = codes == ["unknown-output"]
            else:
                is_right = not codes and agrees(line, expected)
            if not is_right or line["backend"] != "tensorrt":
                raise AssertionError(line)


def main(checker: Checker, models: list[str]) -> int:
    failed = 0
    for model in models or sorted(path.stem for path in checker.data.glob("heads/models/*.onnx")):
        with tempfile.TemporaryDirectory() as work:
            try:
                checker.check(model, Path(work) / "model.engine")
                print(f"ok    {model}", flush=True)
            except (AssertionError, KeyError, RuntimeError) as error:
                print(f"FAIL  {model}: {error!r}", flush=True)
                failed += 1
    return int(failed > 0)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    sys.exit(main(Checker(*(Path(path).resolve() for path in sys.argv[1:4])), sys.argv[4:]))
