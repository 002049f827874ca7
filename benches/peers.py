"""The fastest ways to the same tensors that a user could pick. Each takes a list of JPEG files."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image

MEAN = np.array([0.485, 0.456, 0.406], np.float32)
STD = np.array([0.229, 0.224, 0.225], np.float32)
SIDE = 224
BATCH = 32

Loader = Callable[[Path], NDArray[Any]]
Peer = Callable[[list[Path]], object]


def normalized(pixels: NDArray[Any]) -> NDArray[Any]:
    return np.ascontiguousarray(((pixels / np.float32(255) - MEAN) / STD).transpose(2, 0, 1)[None])


def with_pillow(path: Path) -> NDArray[Any]:
    return normalized(np.asarray(Image.open(path).resize((SIDE, SIDE), Image.Resampling.BILINEAR)))


def with_opencv(path: Path) -> NDArray[Any]:
    """INTER_LINEAR reads only four pixels for each that it makes, so it does the least work."""
    pixels = cv2.imread(str(path))
    assert pixels is not None
    return normalized(cv2.resize(pixels, (SIDE, SIDE))[..., ::-1])


def threaded(load: Loader, model: Path | None) -> Peer:
    """One thread for each core loads a picture, and then runs the model on it if there is one."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = model and onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def one(path: Path) -> None:
        tensor = load(path)
        if session:
            session.run(None, {"input": tensor})

    def every(paths: list[Path]) -> None:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(one, paths))

    return every


def with_torchvision(paths: list[Path]) -> None:
    """nvJPEG in batches, with files read ahead, and with resizing and normalizing on the GPU."""
    import torch
    from torchvision.io import decode_jpeg, read_file
    from torchvision.transforms.v2 import functional

    with ThreadPoolExecutor(4) as pool:
        files = pool.map(read_file, map(str, paths))
        for start in range(0, len(paths), BATCH):
            batch = [next(files) for _ in paths[start : start + BATCH]]
            small = [
                functional.resize(own, [SIDE, SIDE]) for own in decode_jpeg(batch, device="cuda")
            ]
            functional.normalize(torch.stack(small) / 255, MEAN.tolist(), STD.tolist())
    torch.cuda.synchronize()
