"""Hold the built-in backend to ONNX's own node tests, and to ONNX Runtime on more forms.

Usage: check_operators.py ENGINESCOPE [OPERATOR ...]

Each case must give the right values or be refused with the node's name. It is run at its own opset
and at older ones, where ONNX Runtime gives the right values.
"""

import contextlib
import itertools
import os
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper, version_converter
from onnx.backend.test.case.node import collect_testcases
from PIL import Image

OPERATORS = """
Abs Add And ArgMax ArgMin Atan AveragePool BatchNormalization Cast CastLike Ceil Clip Concat
ConstantOfShape Conv ConvInteger ConvTranspose Cos CumSum DepthToSpace DequantizeLinear Div Dropout
DynamicQuantizeLinear Einsum Elu Equal Erf Exp Expand Flatten Floor Gather GatherElements GatherND
Gelu Gemm GlobalAveragePool GlobalMaxPool Greater GreaterOrEqual GridSample GRU HardSigmoid
HardSwish Identity InstanceNormalization IsNaN LayerNormalization LeakyRelu Less LessOrEqual Log
LogSoftmax LpNormalization LRN LSTM MatMul MatMulInteger Max MaxPool Mean Min Mish Mod Mul Neg
NonMaxSuppression NonZero Not OneHot Or Pad Pow PRelu QuantizeLinear Range Reciprocal ReduceL1
ReduceL2 ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare Relu Reshape Resize
RoiAlign Round ScatterElements ScatterND Shape Sigmoid Sign Sin Slice Softmax Softplus SpaceToDepth
Split Sqrt Squeeze Sub Sum Tanh Tile TopK Transpose Unsqueeze Upsample Where Xor
"""
OLD_OPSETS = (9, 11, 13)
TYPES = {"float32", "float64", "float16", "int8", "uint8", "int32", "int64", "bool"}
NODE = "the node under test"
rng = np.random.default_rng(1)


@dataclass
class Case:
    name: str
    model: onnx.ModelProto
    inputs: list[np.ndarray]
    expected: list[np.ndarray]


def by_onnx_runtime(name: str, model: onnx.ModelProto, inputs: list[np.ndarray]) -> list[Case]:
    """No case, if ONNX Runtime does not take the model either."""
    model.ir_version = 8
    feeds = {port.name: value for port, value in zip(model.graph.input, inputs, strict=True)}
    with contextlib.suppress(Exception):
        options = onnxruntime.SessionOptions()
        options.log_severity_level, options.intra_op_num_threads = 4, 1
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        return [Case(name, model, inputs, session.run(None, feeds))]
    return []


def node_tests() -> Iterator[Case]:
    with warnings.catch_warnings(action="ignore"):
        tests = collect_testcases(None)
    for test in tests:
        nodes = test.model.graph.node
        inputs, outputs = test.data_sets[0]
        arrays = [*inputs, *outputs]
        if len(nodes) != 1 or nodes[0].op_type not in OPERATORS.split() or "training" in test.name:
            continue
        if not all(
            isinstance(a, np.ndarray | np.generic) and a.dtype.name in TYPES for a in arrays
        ):
            continue
        inputs = [np.asarray(value) for value in inputs]
        # The first input is fed from a file, and an empty one is refused before the graph runs.
        if inputs[0].size == 0:
            continue
        yield Case(test.name, test.model, inputs, [np.asarray(value) for value in outputs])
        for opset in OLD_OPSETS:
            if opset >= test.model.opset_import[0].version:
                continue
            # The same node at an older opset may mean something else, which is what is tested.
            older = onnx.ModelProto()
            older.CopyFrom(test.model)
            older.opset_import[0].version = opset
            cases = by_onnx_runtime(f"{test.name} at opset {opset}", older, inputs)
            with contextlib.suppress(Exception):
                converted = version_converter.convert_version(test.model, opset)
                cases = cases or by_onnx_runtime(f"{test.name} in opset {opset}", converted, inputs)
            yield from cases


def form(operator: str, opset: int, inputs: list[Any], **attributes: object) -> list[Case]:
    """An input that is `None` is left out."""
    names = [f"x{at}" if value is not None else "" for at, value in enumerate(inputs)]
    given = {name: np.asarray(value) for name, value in zip(names, inputs, strict=True) if name}
    ports = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(v.dtype), v.shape)
        for name, v in given.items()
    ]
    node = helper.make_node(operator, names, ["y"], **attributes)
    graph = helper.make_graph([node], operator, ports, [onnx.ValueInfoProto(name="y")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])
    small = [v.tolist() if v.size <= 4 else v.shape for v in given.values()]
    return by_onnx_runtime(f"{operator}-{opset} {small} {attributes}", model, list(given.values()))


def noise(*shape: int) -> np.ndarray:
    return rng.normal(size=shape).astype("f")


def window_forms() -> Iterator[Case]:
    paddings: list[dict[str, Any]] = [
        {"auto_pad": kind} for kind in ("SAME_UPPER", "SAME_LOWER", "VALID")
    ]
    paddings += [{"pads": [1, 0, 0, 1]}, {}]
    for padding, side, stride in itertools.product(paddings, (2, 3), (1, 2, 3)):
        x, window = noise(1, 2, 7, 8), padding | {"strides": [stride] * 2}
        for operator, more in itertools.product(
            ("Conv", "ConvTranspose"), ({}, {"group": 2}, {"dilations": [2, 2]})
        ):
            weights = noise(2, 2 // more.get("group", 1), side, side)
            yield from form(operator, 11, [x, weights], **window, **more)
        for ceil in (0, 1):
            pool = window | {"kernel_shape": [side] * 2, "ceil_mode": ceil}
            yield from form("MaxPool", 11, [x], **pool)
            for counted in (0, 1):
                yield from form("AveragePool", 19, [x], count_include_pad=counted, **pool)


def resize_forms() -> Iterator[Case]:
    x = noise(1, 2, 5, 7)
    modes = [
        {"mode": "linear"},
        {"mode": "cubic"},
        {},
        {"nearest_mode": "floor"},
        {"nearest_mode": "ceil"},
    ]
    transforms = ("half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners")
    for mode, transform in itertools.product(modes, transforms):
        how = mode | {"coordinate_transformation_mode": transform}
        for scale in (2, 3, 0.5, 1.5):
            yield from form("Resize", 13, [x, None, np.float32([1, 1, scale, scale])], **how)
        for size in ([8, 13], [1, 1], [3, 4]):
            yield from form("Resize", 13, [x, None, None, [1, 2, *size]], **how)
    for kind, scale in itertools.product(("nearest", "linear"), (2, 3, 1.5, 0.5)):
        scales = np.float32([1, 1, scale, scale])
        yield from form("Resize", 10, [x, scales], mode=kind)
        yield from form("Upsample", 9, [x, scales], mode=kind)
        yield from form("Upsample", 7, [x], mode=kind, scales=scales.tolist())


def other_forms() -> Iterator[Case]:
    x = noise(2, 3, 4, 5)
    for operator, axis in itertools.product(("Softmax", "LogSoftmax"), (None, 0, 1, 2, 3, -1)):
        yield from form(operator, 11, [x], axis=axis)
    values = [
        np.float32([0, 0.5, -0.5, 2.7, -2.7, 100]),
        np.int64([0, 1, 2, -3, 100]),
        np.uint8([0, 1, 200]),
    ]
    targets = (TensorProto.BOOL, TensorProto.INT32, TensorProto.INT64, TensorProto.FLOAT)
    for value, to in itertools.product([*values, np.array([True, False])], targets):
        yield from form("Cast", 13, [value], to=to)
    yield from form(
        "QuantizeLinear", 13, [noise(1, 3, 3, 3), np.float32([0.1, 0.2, 0.3]), np.int8([0, 1, 2])]
    )
    yield from form("QuantizeLinear", 13, [x, np.float32(0.01)])
    yield from form("Div", 13, [np.int64([7, -7, 1]), np.int64([2, 2, 3])])
    yield from form("Pow", 13, [x, np.float32(3)])
    yield from form("Clip", 6, [x], min=0.0, max=0.5)
    yield from form("PRelu", 9, [x, noise(3, 1, 1)])
    yield from form("Slice", 13, [x, [-1], [-(2**63)], [3], [-1]])
    yield from form("Slice", 13, [x, [1], [2**63 - 1], [2], [2]])
    yield from form("ArgMax", 13, [np.float32([[1, 3, 3], [2, 2, 0]])], axis=1)
    yield from form("ArgMin", 13, [np.float32([[1, 1, 3], [2, 0, 0]])], axis=1)


def verdict(program: str, case: Case) -> str:
    """`right`, `refused`, or what went wrong. Only the first input is fed, as in a real model."""
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    graph = model.graph
    for node in graph.node:
        node.name = NODE
    for port, value in zip(graph.input[1:], case.inputs[1:], strict=True):
        graph.initializer.append(numpy_helper.from_array(value, port.name))
    del graph.input[1:]
    feed = f"{graph.input[0].name}=first.npy"
    graph.input.append(helper.make_tensor_value_info("picture", TensorProto.FLOAT, [1, 3, 8, 8]))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        onnx.save(model, folder / "m.onnx")
        np.save(folder / "first.npy", case.inputs[0])
        Image.new("RGB", (8, 8)).save(folder / "p.png")
        flags = ["--backend", "builtin", "--view", "tensor", "--out", ".", "--input", feed]
        run = [program, "run", "m.onnx", "p.png", *flags]
        done = subprocess.run(run, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            return "refused" if NODE in done.stderr else f"failed: {done.stderr}"
        for port, expected in zip(graph.output, case.expected, strict=True):
            found = np.load(folder / f"p.{port.name}.npy")
            if (found.shape, found.dtype) != (expected.shape, expected.dtype):
                return f"{found.dtype}{found.shape} for {expected.dtype}{expected.shape}"
            if not np.allclose(found, expected, rtol=2e-3, atol=1e-4, equal_nan=True):
                return f"wrong: {found.ravel()[:6]} for {expected.ravel()[:6]}"
    return "right"


def main(program: str, *only: str) -> None:
    cases = [*node_tests(), *window_forms(), *resize_forms(), *other_forms()]
    cases = [case for case in cases if not only or case.model.graph.node[-1].op_type in only]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(lambda case: verdict(program, case), cases))
    for case, said in zip(cases, verdicts, strict=True):
        if said not in ("right", "refused"):
            print(f"{case.name}: {said}")
    counts = Counter(said if said in ("right", "refused") else "wrong" for said in verdicts)
    print(f"{counts['right']} right, {counts['refused']} refused, {counts['wrong']} wrong")
    sys.exit(counts["wrong"] > 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
