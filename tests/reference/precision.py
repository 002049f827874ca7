"""Models that go wrong in low precision, and ONNX Runtime's word on them.

Usage: precision.py COMMAND ...

plant MODEL SEED OUT            scales one tensor past float16 and back
ranges MODEL INPUT.npy          prints each node's least and greatest value
check MODEL MENDED INPUT.npy    prints the error, and the share of the weights in float16
quantize MODEL INPUT.npy OUT    writes ONNX Runtime's own int8, calibrated on that input
awkward                         writes small models here; tests/fixtures has four of them
"""

import json
import random
import sys

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import quantization

node = helper.make_node


def run(model: onnx.ModelProto, tensor: np.ndarray) -> list[np.ndarray]:
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return session.run(None, {session.get_inputs()[0].name: tensor})


def plant(path: str, seed: str, out: str) -> None:
    model = onnx.load(path)
    graph = model.graph
    convolutions = [at for at, step in enumerate(graph.node) if step.op_type == "Conv"]
    at = random.Random(int(seed)).choice(convolutions)
    name, graph.node[at].output[0] = graph.node[at].output[0], "before_planted"
    graph.initializer.append(numpy_helper.from_array(np.float32(60000), "factor"))
    steps = [
        node("Mul", ["before_planted", "factor"], ["planted_1"], "planted_1"),
        node("Mul", ["planted_1", "factor"], ["planted_2"], "planted_2"),
        node("Div", ["planted_2", "factor"], ["planted_3"], "planted_3"),
        node("Div", ["planted_3", "factor"], [name], "planted_4"),
    ]
    for step in reversed(steps):
        graph.node.insert(at + 1, step)
    onnx.save(model, out)


def ranges(path: str, tensor: str) -> None:
    model = onnx.load(path)
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=step.output[0]) for step in model.graph.node)
    print(json.dumps([[float(x.min()), float(x.max())] for x in run(model, np.load(tensor))]))


def check(path: str, mended_path: str, tensor: str) -> None:
    model, mended = onnx.load(path), onnx.load(mended_path)
    onnx.checker.check_model(mended, full_check=True)
    assert mended.graph.output == model.graph.output
    assert mended.graph.input[0] == model.graph.input[0]
    assert mended.metadata_props == model.metadata_props
    pairs = zip(*(run(each, np.load(tensor)) for each in (model, mended)), strict=True)
    error = max(np.linalg.norm(b - a) / np.linalg.norm(a) for a, b in pairs)
    sizes = [(np.prod(own.dims), own.data_type) for own in mended.graph.initializer]
    half = sum(size for size, kind in sizes if kind == TensorProto.FLOAT16)
    print(json.dumps({"error": float(error), "half": half / sum(size for size, _ in sizes)}))


def quantize(path: str, tensor: str, out: str) -> None:
    class Reader(quantization.CalibrationDataReader):
        feeds = iter([{onnx.load(path).graph.input[0].name: np.load(tensor)}])

        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(self.feeds, None)

    quantization.quantize_static(path, out, Reader(), per_channel=True)


def save(name: str, steps: list[onnx.NodeProto], **weights: object) -> None:
    ports = [[helper.make_tensor_value_info(n, TensorProto.FLOAT, [1, 3, 16, 16])] for n in "xy"]
    stored = [numpy_helper.from_array(np.asarray(value), key) for key, value in weights.items()]
    graph = helper.make_graph(steps, name, *ports, stored)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    outside = name == "outside"
    onnx.save(model, f"{name}.onnx", save_as_external_data=outside, size_threshold=0)


def awkward() -> None:
    f32 = np.float32
    grow, shrink = node("Mul", ["x", "k"], ["a"], "grow"), node("Div", ["a", "k"], ["y"], "shrink")
    square = node("Mul", ["a", "a"], ["b"], "square")
    save(
        "overflow",
        [node("Div", ["x", "k"], ["a"], "grow"), node("Mul", ["a", "k"], ["y"], "shrink")],
        k=f32(1 / 131072),
    )
    save("outside", [grow, shrink], k=np.full((3, 1, 1), 1e6, f32))
    root = [node("Sqrt", ["b"], ["c"], "root"), node("Div", ["c", "k"], ["y"], "back")]
    save("tiny", [grow, square, *root], k=f32(2e-4))
    save(
        "negative_root",
        [node("Sub", ["x", "k"], ["a"]), node("Sqrt", ["a"], ["b"]), node("Neg", ["b"], ["y"])],
        k=f32(0.5),
    )
    mask = np.where(np.arange(16) < 8, 0, -1e9).astype(f32)
    save("masked", [node("Add", ["x", "k"], ["a"], "mask"), node("Softmax", ["a"], ["y"])], k=mask)
    for name, alpha in (("leaky", 0.1), ("leakier", 0.2)):
        steps = [
            node("Sub", ["x", "k"], ["a"]),
            node("LeakyRelu", ["a"], ["b"], "leak", alpha=alpha),
        ]
        save(name, [*steps, node("Neg", ["b"], ["y"])], k=f32(0.5))

    for name, gain, alpha in (("sound", 1.0, 0.1), ("twice_changed", 1.01, 0.9)):
        steps = [
            node("Mul", ["x", "gain"], ["a"], "scale"),
            node("Sub", ["a", "k"], ["b"]),
            node("LeakyRelu", ["b"], ["y"], "leak", alpha=alpha),
        ]
        save(name, steps, gain=f32(gain), k=f32(0.5))

    def branch(operator: str) -> onnx.GraphProto:
        output = helper.make_tensor_value_info(operator, TensorProto.FLOAT, [1, 3, 16, 16])
        return helper.make_graph([node(operator, ["a"], [operator])], operator, [], [output])

    choose = node("If", ["yes"], ["b"], then_branch=branch("Neg"), else_branch=branch("Abs"))
    split = [
        node("SplitToSequence", ["b"], ["s"]),
        node("ConcatFromSequence", ["s"], ["c"], axis=0),
    ]
    save("branching", [grow, choose, *split, node("Div", ["c", "k"], ["y"])], k=f32(3), yes=True)


if __name__ == "__main__":
    onnxruntime.set_default_logger_severity(3)
    globals()[sys.argv[1]](*sys.argv[2:])
