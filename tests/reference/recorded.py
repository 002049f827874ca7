"""A user's program for ONNX Runtime, with one mistake or none.

Usage: recorded.py MISTAKE MODEL PICTURE...

It prints the sum of each result, and exits with 7.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
from PIL import Image

mistake, model, *paths = sys.argv[1:]
if mistake == "in-a-child":
    sys.exit(subprocess.run([sys.executable, __file__, "bgr", model, *paths]).returncode)

session = onnxruntime.InferenceSession(model)
port = session.get_inputs()[0]
batch, _, height, width = port.shape


def prepare(path: str) -> np.ndarray:
    picture = Image.open(path).convert("RGB")
    if mistake not in ("never-resized", "fails-first"):
        picture = picture.resize((width, height), Image.Resampling.BILINEAR)
    pixels = np.asarray(picture, np.float32) / 255
    return (pixels[..., ::-1] if mistake == "bgr" else pixels).transpose(2, 0, 1)


def infer(paths: list[str]) -> float:
    items = [prepare(path) for path in paths]
    tensor = np.stack([items[0]] * batch if mistake == "one-item" else items)
    if mistake == "fails-first":
        tensor = tensor.reshape(port.shape)
    output = session.run(None, {port.name: tensor})[0]
    if output.shape[1:] == (3, height, width):
        pixels = output[0].transpose(1, 2, 0)
        if mistake == "reshaped":
            pixels = output[0].reshape(height, width, 3)
        Image.fromarray((pixels.clip(0, 1) * 255).astype(np.uint8)).save("result.png")
    return float(output.sum())


batches = [paths[start : start + batch] for start in range(0, len(paths), batch)]
with ThreadPoolExecutor(3 if mistake == "in-threads" else 1) as threads:
    print(list(threads.map(infer, batches)))
sys.exit(7)
