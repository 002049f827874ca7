"""Write small models of keypoints, text, depth and flat masks, whose right results are known.

Usage: make_heads.py            writes them into the current folder
       make_heads.py FROM TO    copies a model without what an engine lacks
"""

import sys

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

node = helper.make_node
# Point k of the 17 lies at x = 40 + 4 k and y = 16 + 12 k in an input of 192×256.
X, Y = 40 + 4 * np.arange(17), 16 + 12 * np.arange(17)


def save(
    name: str,
    size: tuple[int, int],
    nodes: list[onnx.NodeProto],
    outputs: dict[str, tuple[int, ...]],
    constants: dict[str, np.ndarray],
) -> None:
    """A model that takes `x`, of this width and height."""
    picture = helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 3, size[1], size[0]])
    ports = [helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in outputs.items()]
    weights = [numpy_helper.from_array(value, key) for key, value in constants.items()]
    graph = helper.make_graph(nodes, name, [picture], ports, weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, f"{name}.onnx")


def save_fixed(name: str, size: tuple[int, int], **outputs: np.ndarray) -> None:
    """A model that gives these outputs for any picture."""
    nodes = [node("ReduceMean", ["x"], ["mean"], keepdims=0), node("Sub", ["mean", "mean"], ["0"])]
    nodes += [node("Add", [f"{key} values", "0"], [key]) for key in outputs]
    constants = {f"{key} values": value[None].astype("f") for key, value in outputs.items()}
    save(name, size, nodes, {key: (1, *value.shape) for key, value in outputs.items()}, constants)


def bumps(centres: np.ndarray, length: int, width: float) -> np.ndarray:
    return np.exp(-((np.arange(length) - centres[:, None]) ** 2) / (2 * width**2))


def write_keypoints() -> None:
    size = (192, 256)
    maps = 0.9 * bumps(Y / 4, 64, 2)[:, :, None] * bumps(X / 4, 48, 2)[:, None, :]
    save_fixed("heat_maps", size, maps=maps)
    save_fixed("simcc", size, a=bumps(2 * Y, 512, 5), b=0.9 * bumps(2 * X, 384, 5))

    coarse = bumps(Y / 16, 16, 0.5)[:, :, None] * bumps(X / 16, 12, 0.5)[:, None, :]
    coarse *= 0.9 / coarse.max(axis=(1, 2), keepdims=True)
    rows, columns = np.mgrid[:256:16, :192:16]
    pairs = np.stack([X[:, None, None] - columns, Y[:, None, None] - rows], axis=1)
    save_fixed("offset_pairs", size, offsets=pairs.reshape(34, 16, 12), maps=coarse)

    logits = np.full(17, np.log(9))
    save_fixed("list_yx", size, points=np.stack([Y / 256, X / 192, np.full(17, 0.9)], axis=1))
    save_fixed("list_flat", size, points=np.stack([X, Y, -X / 9, logits], axis=1).ravel())


def write_text() -> None:
    """Logits by class and step with the blank last, and with a character at each step."""
    spell = np.eye(27) * 12 - 4
    steps = [26 if letter == "-" else ord(letter) - 97 for letter in "-hh-e-l-ll-o----"]
    save_fixed("blank_last", (96, 24), y=spell[steps].T)
    save_fixed("no_ctc", (96, 24), y=spell[[ord(letter) - 96 for letter in "letters"] + [0] * 9])


def write_maps() -> None:
    """Each is made of the picture's mean channel."""
    grey = [node("ReduceMean", ["x"], ["grey"], axes=[1], keepdims=0)]
    scaled = [*grey, node("Mul", ["grey", "gain"], ["y"])]
    gain = {"gain": np.array(51, "f")}
    save("depth", (100, 50), scaled, {"y": (1, 50, 100)}, gain)
    scored = [*scaled, node("ReduceMax", ["y"], ["score"], axes=[1, 2], keepdims=0)]
    half = {"gain": np.array(0.5, "f")}
    save("anomaly", (100, 50), scored, {"score": (1,), "y": (1, 50, 100)}, half)
    flat = [*grey, node("Flatten", ["grey"], ["y"])]
    save("flat_mask", (100, 50), flat, {"y": (1, 5000)}, {})


def copy_as_engine(source: str, target: str) -> None:
    """There is then no metadata, and no output's last node tells what it holds."""
    model = onnx.load(source)
    del model.metadata_props[:]
    for output in model.graph.output:
        model.graph.node.append(node("Max", [output.name] * 2, [f"{output.name}'"]))
        output.name += "'"
    onnx.save(model, target)


if __name__ == "__main__":
    if sys.argv[1:]:
        copy_as_engine(*sys.argv[1:])
    else:
        write_keypoints()
        write_text()
        write_maps()
