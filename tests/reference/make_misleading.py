"""Write small models that would mislead, and undecoded detectors, into the current folder."""

import numpy as np
import onnx
from make_heads import node, save, save_fixed
from onnx import TensorProto, helper, numpy_helper


def write_faults() -> None:
    pooled = [node("ReduceMean", ["x"], ["means"], axes=[2, 3], keepdims=0)]
    for name, batch, last in [
        ("mixes_two", 2, node("Softmax", ["means"], ["y"], axis=0)),
        ("keeps_two_apart", 2, node("Softmax", ["means"], ["y"], axis=1)),
    ]:
        save(name, (16, 16), [*pooled, last], {"y": (batch, 3)}, {})
        model = onnx.load(f"{name}.onnx")
        model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = batch
        onnx.save(model, f"{name}.onnx")

    resized = [node("Resize", ["x", "", "", "size"], ["y"], mode="linear")]
    picture = helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 3, "h", "w"])
    output = helper.make_tensor_value_info("y", TensorProto.FLOAT, [1, 3, "h", "w"])
    size = numpy_helper.from_array(np.array([1, 3, 64, 64]), "size")
    graph = helper.make_graph(resized, "traced", [picture], [output], [size])
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), "traced.onnx")

    divided = [node("Div", ["x", "white"], ["unit"]), node("Conv", ["unit", "w"], ["y"])]
    weights = {"white": np.array(255, "f"), "w": np.eye(3, dtype="f").reshape(3, 3, 1, 1)}
    save("divides", (16, 16), divided, {"y": (1, 3, 16, 16)}, weights)
    save_fixed("one_head", (48, 32), colour=np.array([0.02, 0.8, 0.02, 0.06, 0.02, 0.02, 0.06]))


# Each detector finds class 1 of 3 at 0.9, in this box of an input of 256×256.
BOX = np.array([70.0, 90, 170, 170])
CENTRE, SIZE = (BOX[:2] + BOX[2:]) / 2, BOX[2:] - BOX[:2]
ANCHORS = np.array([[10, 13, 16, 30, 33, 23, 30, 61, 62, 45, 59, 119, 116, 90, 156, 198, 373, 326]])
rng = np.random.default_rng(3)


def logit(share: np.ndarray) -> np.ndarray:
    share = np.clip(share, 1e-4, 1 - 1e-4)
    return np.log(share / (1 - share))


def cells(stride: int, offset: float, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's point by row and column, and its scores: high near the box's centre."""
    points = (np.stack(np.mgrid[: 256 // stride, : 256 // stride][::-1], axis=2) + offset) * stride
    distance = np.abs(points - CENTRE).max(axis=2) / stride
    scores = rng.uniform(0, 0.01, (*distance.shape, 3))
    scores[..., 1] = np.where(distance < reach, 0.9 - 0.1 * distance, scores[..., 1])
    scores[..., 1] *= 0.9 / scores[..., 1].max()
    return points, scores


def write_detectors() -> None:
    distances, bins, yolo = {}, {}, {}
    # The order and the names tell nothing.
    for name, stride in (("q", 16), ("a", 32), ("m", 8)):
        points, scores = cells(stride, 0.5, 2)
        sides = np.abs(np.concatenate([points - BOX[:2], BOX[2:] - points], axis=2)) / stride
        shares = np.maximum(1 - np.abs(np.arange(16) - np.minimum(sides, 15)[..., None]), 1e-9)
        joined = [np.log(shares).reshape(*sides.shape[:2], 64) + 15, logit(scores)]
        bins[name] = np.concatenate(joined, axis=2).transpose(2, 0, 1)

        points, scores = cells(stride, 0, 2)
        sides = np.abs(np.concatenate([points - BOX[:2], BOX[2:] - points], axis=2)) / stride
        distances[f"{name}1"] = sides.reshape(-1, 4).repeat(2, axis=0)
        distances[f"{name}0"] = scores.reshape(-1, 3).repeat(2, axis=0)

        rows = rng.normal(0, 0.5, (3, *points.shape[:2], 8)) + [0, 0, 0, 0, -8, -2, 1, -2]
        if stride == 32:
            shift = ((CENTRE - points) / stride + 0.5) / 2
            is_near = ((shift > 0.02) & (shift < 0.98)).all(axis=2)
            for anchor, size in enumerate(ANCHORS.reshape(3, 3, 2)[2]):
                rows[anchor, is_near, :2] = logit(shift[is_near])
                rows[anchor, is_near, 2:] = [
                    *logit(np.sqrt(SIZE / size) / 2),
                    np.log(9),
                    -9,
                    12,
                    -9,
                ]
        yolo[name] = rows.transpose(0, 3, 1, 2).reshape(24, *points.shape[:2])
    save_fixed("distances", (256, 256), **distances)
    save_fixed("bins", (256, 256), **bins)
    save_fixed("anchored", (256, 256), **yolo)
    np.savetxt("anchors.txt", ANCHORS, "%d", ",")


if __name__ == "__main__":
    write_faults()
    write_detectors()
