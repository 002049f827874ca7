"""Records what a real worker answers about a model, for the window's tests to replay.

Usage: record_worker.py ENGINESCOPE MODEL [TENSORRT_LIBRARY] > tests/fixtures/engines/NAME.json

Only descriptions are kept: no weights, and of each tensor its name, type and shape. Every profile
is run at its opt and max shapes, and timed at its opt shapes. The inputs are zeros.
"""

import json
import math
import subprocess
import sys
from pathlib import Path
from typing import Any

Json = Any
# A tensor's name, type and shape, as a frame lists them.
TensorDescription = tuple[str, str, list[int]]

KEPT_LAYERS = 16
LAPS = {
    "warm_up": {"secs": 0, "nanos": 50_000_000},
    "most": 3,
    "patience": {"secs": 1, "nanos": 0},
    "with_graph": True,
}
# A model without profiles gets this size on each dynamic axis but the first.
USUAL_SIDE = 64
LINE_LENGTH = 150


def byte_count(tensors: list[TensorDescription]) -> int:
    bits = (math.prod(shape) * int(dtype.lstrip("abfilnotu") or 8) for _, dtype, shape in tensors)
    return sum(bits) // 8


class Worker:
    """Speaks the frames of src/worker/protocol.rs."""

    def __init__(self, program: str) -> None:
        self.process = subprocess.Popen(
            [program, "worker"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self.process.stdin and self.process.stdout
        self.requests = self.process.stdin
        self.replies = self.process.stdout
        self.replies.readline()

    def ask(self, kind: str, body: Json, inputs: list[TensorDescription] | None = None) -> Json:
        """Returns the exchange as it is recorded."""
        message = kind if body is None else {kind: body}
        header = json.dumps({"message": message, "tensors": inputs or []}).encode()
        self.requests.write(len(header).to_bytes(4, "little") + header)
        self.requests.write(bytes(byte_count(inputs or [])))
        self.requests.flush()

        frame = self.read_frame()
        while "Event" in frame["message"]:
            frame = self.read_frame()
        if "Failed" in frame["message"]:
            sys.exit(f"{kind} failed: {frame['message']['Failed']}")

        exchange: dict[str, Json] = {"request": kind}
        if inputs:
            exchange["profile"] = body["profile"]
            exchange["inputs"] = inputs
        exchange["reply"] = frame["message"]
        if frame["tensors"]:
            exchange["outputs"] = frame["tensors"]
        return exchange

    def read_frame(self) -> Json:
        length = self.replies.read(4)
        if not length:
            sys.exit("The worker has stopped.")
        frame = json.loads(self.replies.read(int.from_bytes(length, "little")))
        self.replies.read(byte_count(frame["tensors"]))
        return frame

    def close(self) -> None:
        self.requests.close()
        self.process.wait()


def inputs_at(info: Json, profile: int, bound: str) -> list[TensorDescription]:
    ranges = info["profiles"][profile] if info["profiles"] else {}
    inputs = []
    for tensor in info["inputs"]:
        if tensor["is_shape_tensor"]:
            sys.exit(f"{tensor['name']} is a shape tensor, and zeros do not fit it.")
        if tensor["name"] in ranges:
            shape = ranges[tensor["name"]][bound]
        else:
            shape = [
                axis.get("Fixed", USUAL_SIDE if position else 1)
                for position, axis in enumerate(tensor["shape"])
            ]
        inputs.append((tensor["name"], tensor["dtype"], shape))
    return inputs


def record_runtime(program: str, options: Json) -> list[Json]:
    """The GPUs and the first TensorRT. Other runtimes say nothing about the engine."""
    worker = Worker(program)
    survey = worker.ask("Survey", options)
    found = survey["reply"]["Surveyed"]
    found["runtimes"] = [each for each in found["runtimes"] if each["backend"] == "tensorrt"][:1]
    probes = [worker.ask("Probe", runtime) for runtime in found["runtimes"]]
    worker.close()
    return [survey, *probes]


def record_model(program: str, model: Path, options: Json) -> list[Json]:
    load = {"source": {"Unix": list(bytes(model))}, "options": options, "attempt": 0}
    worker = Worker(program)
    loaded = worker.ask("Load", load)
    layers = worker.ask("Layers", None)
    if layers["reply"]["Layers"]:
        del layers["reply"]["Layers"][KEPT_LAYERS:]
    worker.close()

    exchanges = [loaded, layers]
    info = loaded["reply"]["Loaded"]["info"]
    for profile in range(max(len(info["profiles"]), 1)):
        # The profiler cannot be taken off again, so each profile gets a worker of its own.
        worker = Worker(program)
        worker.ask("Load", load)
        usual = inputs_at(info, profile, "opt")
        largest = inputs_at(info, profile, "max")
        # The first run makes the context, which is no part of a usual run's time.
        worker.ask("Run", {"profile": profile}, usual)
        exchanges.append(worker.ask("Run", {"profile": profile}, usual))
        if largest != usual:
            exchanges.append(worker.ask("Run", {"profile": profile}, largest))
        exchanges.append(worker.ask("Time", {"profile": profile, "laps": LAPS}, usual))
        layer_times = worker.ask("TimeLayers", {"profile": profile}, usual)
        del layer_times["reply"]["LayerTimes"][KEPT_LAYERS:]
        exchanges.append(layer_times)
        worker.close()
    return exchanges


def formatted(value: Json, indent: str = "") -> str:
    """JSON in which whatever is short stays on one line."""
    one_line = json.dumps(value, ensure_ascii=False)
    if len(indent + one_line) <= LINE_LENGTH or not isinstance(value, dict | list):
        return one_line
    inner = indent + "  "
    if isinstance(value, dict):
        lines = [f"{inner}{json.dumps(key)}: {formatted(v, inner)}" for key, v in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    lines = [inner + formatted(item, inner) for item in value]
    return "[\n" + ",\n".join(lines) + f"\n{indent}]"


def main(program: str, model: str, tensorrt: str | None = None) -> None:
    options: Json = {
        "backend": "auto",
        "tensorrt": tensorrt,
        "onnxruntime": None,
        "device": 0,
        "plugins": [],
        "allow_host_code": False,
        "folders": [],
        "is_for_timing": False,
    }
    print(formatted(record_model(program, Path(model), options) + record_runtime(program, options)))


if __name__ == "__main__":
    main(*sys.argv[1:])
