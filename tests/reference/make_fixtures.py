"""Write tests/fixtures: what Pillow and OpenCV make of a hard picture, and a few tiny graphs."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from PIL import Image
from resize import save_resized

FIXTURES = Path(__file__).parent.parent / "fixtures"
FLOAT = TensorProto.FLOAT

Port = tuple[str, int, list[int | str]]


def write_resizes() -> None:
    """Black and white blocks and one-pixel lines in each channel, beside a band of noise."""
    folder = FIXTURES / "resize"
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(1)
    pixels = np.kron(random.integers(0, 2, (8, 12, 3)), np.ones((5, 4, 1))) * 255
    pixels[::7], pixels[:, ::9] = 255, 0
    pixels[:, 40:] = random.integers(0, 256, (40, 8, 3))
    Image.fromarray(pixels.astype(np.uint8)).save(folder / "edges.png")
    for size in ("24x20", "17x13", "7x5", "47x39", "77x59", "96x80", "70x15"):
        save_resized(folder / "edges.png", size, folder / f"{size}.png")


def write_graph(
    name: str,
    nodes: list[onnx.NodeProto],
    inputs: list[Port],
    outputs: list[Port],
    metadata: dict[str, str] | None = None,
    **constants: np.ndarray,
) -> None:
    ports = [[helper.make_tensor_value_info(*port) for port in side] for side in (inputs, outputs)]
    weights = [numpy_helper.from_array(value, key) for key, value in constants.items()]
    graph = helper.make_graph(nodes, name, ports[0], ports[1], weights)
    domains = sorted({node.domain for node in nodes})
    opsets = [helper.make_opsetid(domain, 1 if domain else 17) for domain in domains]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
    helper.set_model_props(model, metadata or {})
    onnx.checker.check_model(model)
    onnx.save(model, FIXTURES / f"{name}.onnx")


def write_graphs() -> None:
    node = helper.make_node
    write_graph(
        "means_of_four",
        [node("ReduceMean", ["pixels"], ["means:0"], axes=[2, 3], keepdims=0)],
        [("pixels", FLOAT, [4, 3, 8, 8])],
        [("means:0", FLOAT, [4, 3])],
    )
    picture: list[int | str] = [1, 3, "height", "width"]
    write_graph(
        "blend",
        [node("Mul", ["second", "gains"], ["scaled"]), node("Add", ["first", "scaled"], ["sum"])],
        [("first", FLOAT, picture), ("second", FLOAT, picture), ("gains", FLOAT, [1, 3, 1, 1])],
        [("sum", FLOAT, picture)],
    )
    write_graph(
        "sizes",
        [node("Cast", ["orig_target_sizes"], ["sizes"], to=FLOAT)],
        [("pixels", FLOAT, [2, 3, 6, 8]), ("orig_target_sizes", TensorProto.INT64, [2, 2])],
        [("sizes", FLOAT, [2, 2])],
    )
    write_graph(
        "unknown_operator",
        [node("Relu", ["pixels"], ["x"]), node("Sparkle", ["x"], ["y"], "glitter", domain="own")],
        [("pixels", FLOAT, [1, 3, 8, 8])],
        [("y", FLOAT, [1, 3, 8, 8])],
    )
    write_graph(
        "outside_weights",
        [node("Mul", ["pixels", "gains"], ["y"])],
        [("pixels", FLOAT, [1, 3, 8, 8])],
        [("y", FLOAT, [1, 3, 8, 8])],
        gains=np.float32([[[2]], [[3]], [[4]]]),
    )
    path = FIXTURES / "outside_weights.onnx"
    path.with_suffix(".bin").unlink(missing_ok=True)
    outside = {"location": "outside_weights.bin", "size_threshold": 0}
    onnx.save(onnx.load(path), path, save_as_external_data=True, **outside)
    # Centre, size and two class scores: one object seen twice, and a faint one of the other class.
    rows = np.tile(np.float32([[4], [4], [2], [2], [0], [0]]), (1, 1, 20))
    rows[0, :, :3] = np.float32(
        [[16, 16, 16, 8, 0, 0.9], [17, 16, 16, 8, 0, 0.8], [6, 12, 4, 4, 0.4, 0]]
    ).T
    write_graph(
        "detector",
        [
            node("ReduceMean", ["pixels"], ["mean"], keepdims=0),
            node("Mul", ["mean", "zero"], ["nothing"]),
            node("Add", ["rows", "nothing"], ["boxes"]),
        ],
        [("pixels", FLOAT, [1, 3, 32, 32])],
        [("boxes", FLOAT, [1, 6, 20]), ("mean", FLOAT, [])],
        {"task": "detect", "imgsz": "[32, 32]", "names": "{0: 'pea', 1: \"cat's toy\"}"},
        rows=rows,
        zero=np.zeros((), np.float32),
    )
    write_graph(
        "rows_by_data",
        [
            node("Reshape", ["pixels", "by_six"], ["rows"]),
            node("ReduceMax", ["rows"], ["brightest"], axes=[1], keepdims=0),
            node("Cast", ["brightest"], ["is_lit"], to=TensorProto.BOOL),
            node("NonZero", ["is_lit"], ["where"]),
            node("Reshape", ["where", "flat"], ["indices"]),
            node("Gather", ["rows", "indices"], ["found"]),
        ],
        [("pixels", FLOAT, ["batch", 3, 6, 6])],
        [("found", FLOAT, ["count", 6])],
        by_six=np.array([-1, 6]),
        flat=np.array([-1]),
    )
    # Its convolution leaves kernel_shape to the weights, as ONNX allows.
    write_graph(
        "brightness",
        [
            node("Transpose", ["pixels"], ["planes"], perm=[0, 3, 1, 2]),
            node("Conv", ["planes", "thirds"], ["score"]),
        ],
        [("pixels", FLOAT, [1, 16, 16, 3])],
        [("score", FLOAT, [1, 1, 16, 16])],
        thirds=np.full((1, 3, 1, 1), 1 / 3, np.float32),
    )


def write_arrays() -> None:
    """The gains 1, 2 and 3, as NumPy saves them in several ways."""
    folder = FIXTURES / "arrays"
    folder.mkdir(exist_ok=True)
    for name, dtype in [("big_f8", ">f8"), ("f2", "<f2"), ("u4", "<u4"), ("big_i2", ">i2")]:
        np.save(folder / f"{name}.npy", np.array([1, 2, 3], dtype).reshape(3, 1, 1))
    np.save(folder / "fortran.npy", np.asfortranarray(np.arange(12, dtype="f4").reshape(3, 2, 2)))
    arrays = {"other": np.zeros(9), "gains": np.float32([1, 2, 3]).reshape(3, 1, 1)}
    np.savez(folder / "plain.npz", **arrays)
    np.savez_compressed(folder / "compressed.npz", **arrays)
    np.save(folder / "objects.npy", np.array([{}, 1, 2], object))


if __name__ == "__main__":
    write_resizes()
    write_graphs()
    write_arrays()
