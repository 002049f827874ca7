"""A user's program for TensorRT, which makes the mistake that it is told to.

Usage: mistakes.py MODULE MISTAKE ENGINE PICTURE...

MODULE is the bindings' name, such as tensorrt_rtx. It prints the sum of the output.
"""

import importlib
import sys
from pathlib import Path
from typing import Any

import numpy as np
from cuda.bindings import runtime as cuda
from numpy.typing import NDArray
from PIL import Image

module, mistake, engine_path, *paths = sys.argv[1:]
trt = importlib.import_module(module)
runtime = trt.Runtime(trt.Logger())
runtime.engine_host_code_allowed = True
engine = runtime.deserialize_cuda_engine(Path(engine_path).read_bytes())
context = engine.create_execution_context()
names = [engine.get_tensor_name(index) for index in range(2)]
if -1 in engine.get_tensor_shape(names[0]):
    context.set_input_shape(names[0], engine.get_tensor_profile_shape(names[0], 0)[1])
shape, output_shape = (tuple(context.get_tensor_shape(name)) for name in names)
is_nhwc = shape[3] == 3
height, width = shape[1:3] if is_nhwc else shape[2:]


def prepare(path: str) -> NDArray[Any]:
    picture = Image.open(path).convert("RGB")
    if mistake != "never-resized":
        picture = picture.resize((width, height), Image.Resampling.BILINEAR)
    pixels = np.asarray(picture, np.float32) / 255
    return pixels if is_nhwc and mistake not in ("planar", "hundred") else pixels.transpose(2, 0, 1)


tensor = np.ascontiguousarray([prepare(path) for path in paths])
if mistake != "hundred":
    tensor = tensor.reshape(shape)
output = np.zeros(output_shape, trt.nptype(engine.get_tensor_dtype(names[1])))
times = shape[0] if mistake == "batch-twice" else 1
buffers = [cuda.cudaMalloc(size)[1] for size in (tensor.nbytes, output.nbytes * times)]
stream = cuda.cudaStreamCreate()[1]
kind = cuda.cudaMemcpyKind.cudaMemcpyDefault
cuda.cudaMemcpyAsync(buffers[0], tensor.ctypes.data, tensor.nbytes, kind, stream)
for name, address in zip(names, buffers, strict=True):
    context.set_tensor_address(name, address)
context.execute_async_v3(int(stream))
cuda.cudaMemcpyAsync(output.ctypes.data, buffers[1], output.nbytes, kind, stream)
cuda.cudaStreamSynchronize(stream)

if mistake == "reshaped":
    pixels = output.reshape(height, width, 3).clip(0, 1) * 255
    Image.fromarray(pixels.astype(np.uint8)).save("result.png")
print(f"{output.sum(dtype=np.float64):.3e}")
