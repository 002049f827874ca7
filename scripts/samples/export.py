"""Writes a trained network as an ONNX graph in NCHW."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from learn import Weights
from networks import Network
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

OPSET = 17
IR_VERSION = 8

Port = tuple[str, Sequence[int | str]]


class OnnxLayers:
    """Records a network as nodes and initializers."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[str, onnx.TensorProto] = {}

    def conv(self, name: str, x: str, channels: int, kernel: int = 3, stride: int = 1) -> str:
        matrix, bias = self.weights[name]
        filters = np.asarray(matrix).reshape(kernel, kernel, -1, channels).transpose(3, 2, 0, 1)
        return self._node(
            "Conv",
            [x, self._constant(f"{name}.weight", filters), self._constant(f"{name}.bias", bias)],
            kernel_shape=[kernel] * 2,
            strides=[stride] * 2,
            pads=[kernel // 2] * 4,
        )

    def relu(self, x: str) -> str:
        return self._node("Relu", [x])

    def add(self, a: str, b: str) -> str:
        return self._node("Add", [a, b])

    def double(self, x: str) -> str:
        return self._node("Resize", [x, "", self._constant("twice", [1, 1, 2, 2])], mode="linear")

    def average(self, x: str) -> str:
        return self._node("Flatten", [self._node("GlobalAveragePool", [x])])

    def clip(self, x: str) -> str:
        return self._node("Clip", [x, self._constant("zero", 0), self._constant("one", 1)])

    def _constant(self, name: str, value: ArrayLike) -> str:
        self.constants[name] = numpy_helper.from_array(np.asarray(value, np.float32), name)
        return name

    def _node(self, operator: str, inputs: list[str], **attributes: Any) -> str:  # noqa: ANN401
        name = f"{operator.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name


def to_onnx(
    network: Network, weights: Weights, source: Port, result: Port, metadata: dict[str, str]
) -> onnx.ModelProto:
    layers = OnnxLayers(weights)
    network(layers, source[0])
    layers.nodes[-1].output[0] = result[0]
    graph = helper.make_graph(
        layers.nodes,
        network.__name__,
        [helper.make_tensor_value_info(source[0], onnx.TensorProto.FLOAT, source[1])],
        [helper.make_tensor_value_info(result[0], onnx.TensorProto.FLOAT, result[1])],
        list(layers.constants.values()),
    )
    model = helper.make_model(
        graph,
        producer_name="enginescope",
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
    )
    helper.set_model_props(model, metadata)
    onnx.checker.check_model(model, full_check=True)
    return model
