"""Records the runs of ONNX Runtime's sessions, as the library beside it does TensorRT's.

Python imports this at its start, because `enginescope record` puts it first on PYTHONPATH. ONNX
Runtime's wheel links its library statically, so that cannot be seen from outside. A fault here
costs the recording, never the program.
"""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import itertools
import json
import os
import sys
from collections.abc import Callable, Iterable
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

SPOOL = os.path.dirname(os.path.abspath(__file__))
TYPE_NAMES = {"float": "float32", "double": "float64"}
NUMBERS = itertools.count()


def report(kind: str, payload: object) -> None:
    text = payload if isinstance(payload, str) else json.dumps(payload)
    events = os.open(os.path.join(SPOOL, "events"), os.O_WRONLY | os.O_APPEND)
    os.write(events, f"{kind} {os.getpid()} {text}\0".encode())
    os.close(events)


@functools.lru_cache(maxsize=None)  # noqa: UP033, since Python 3.8 has no functools.cache
def note_once(code: str) -> None:
    report("note", code)


def limits() -> list[int]:
    """The most runs, and the most bytes."""
    with open(os.path.join(SPOOL, "limits")) as file:
        return [int(word) for word in file.read().split()]


def report_model(session: Any, source: object) -> None:
    def describe(port: Any, is_input: bool) -> dict[str, object]:
        dtype = port.type.replace("tensor(", "").rstrip(")")
        shape = [size if isinstance(size, int) else -1 for size in port.shape or []]
        dtype = TYPE_NAMES.get(dtype, dtype)
        return {"name": port.name, "is_input": is_input, "dtype": dtype, "shape": shape}

    tensors = [describe(port, True) for port in session.get_inputs()]
    tensors += [describe(port, False) for port in session.get_outputs()]
    session._enginescope_id = f"{os.getpid()}-onnx-{next(NUMBERS)}"
    model = {
        "id": session._enginescope_id,
        "runtime": f"ONNX Runtime {sys.modules['onnxruntime'].__version__}",
        "format": "onnx",
        "path": os.path.abspath(source) if isinstance(source, (str, os.PathLike)) else None,
        "tensors": tensors,
    }
    report("model", model)


class Runs:
    """Hands out numbers that no other process has, until there are enough."""

    is_full = False

    @classmethod
    def claim(cls) -> int | None:
        for number in range(0 if cls.is_full else limits()[0]):
            with contextlib.suppress(FileExistsError):
                os.close(os.open(os.path.join(SPOOL, f"run-{number}"), os.O_CREAT | os.O_EXCL))
                return number
        cls.is_full = True
        note_once("more-runs")
        return None


def save(stem: str, tensors: Iterable[tuple[str, Any]]) -> list[dict[str, object]]:
    import numpy

    saved: list[dict[str, object]] = []
    for place, (name, value) in enumerate(tensors):
        array = numpy.asarray(value.numpy() if type(value).__name__ == "OrtValue" else value)
        used = sum(entry.stat().st_size for entry in os.scandir(SPOOL))
        file = f"{stem}-{place}.bin" if used + array.nbytes <= limits()[1] else None
        if file is None:
            note_once("too-large")
        elif array.dtype != object:
            array.tofile(os.path.join(SPOOL, file))
        saved.append({"name": name, "dtype": array.dtype.name, "shape": array.shape, "file": file})
    return saved


def quietly(work: Callable[[], Any]) -> Any:
    try:
        return work()
    except Exception:
        with contextlib.suppress(OSError):
            note_once("fault")


def follow_sessions(onnxruntime: ModuleType) -> None:
    session_type = onnxruntime.InferenceSession
    real_init, real_run = session_type.__init__, session_type.run
    real_bound_run = session_type.run_with_iobinding

    @functools.wraps(real_init)
    def init(self: Any, path_or_bytes: object, *arguments: Any, **keywords: Any) -> None:
        real_init(self, path_or_bytes, *arguments, **keywords)
        quietly(lambda: report_model(self, path_or_bytes))

    @functools.wraps(real_run)
    def run(self: Any, output_names: Any, input_feed: Any, *arguments: Any, **keywords: Any) -> Any:
        def report_inputs() -> None:
            tensors = save(f"{number}-in", input_feed.items())
            report("run", {"number": number, "model": self._enginescope_id, "tensors": tensors})

        def report_outputs() -> None:
            names = output_names or [port.name for port in self.get_outputs()]
            tensors = save(f"{number}-out", ((names[at], own) for at, own in enumerate(outputs)))
            report("result", {"number": number, "tensors": tensors})

        number = quietly(Runs.claim)
        if number is not None:
            quietly(report_inputs)
        outputs = real_run(self, output_names, input_feed, *arguments, **keywords)
        if number is not None:
            quietly(report_outputs)
        return outputs

    @functools.wraps(real_bound_run)
    def bound_run(self: Any, *arguments: Any, **keywords: Any) -> Any:
        quietly(lambda: note_once("io-binding"))
        return real_bound_run(self, *arguments, **keywords)

    session_type.__init__, session_type.run = init, run
    session_type.run_with_iobinding = bound_run


class Finder:
    """Has ONNX Runtime's sessions followed as soon as the program has imported it."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "onnxruntime" else None
        if spec is None or spec.loader is None:
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_follow(module: ModuleType) -> None:
            execute(module)
            quietly(lambda: follow_sessions(module))

        loader.exec_module = execute_and_follow
        return spec


def run_hidden_module() -> None:
    """The program's environment may have a sitecustomize of its own, which this one hides."""
    spec = PathFinder.find_spec(__name__, [folder for folder in sys.path if folder != SPOOL])
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


sys.meta_path.insert(0, Finder())
run_hidden_module()
