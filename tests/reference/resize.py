"""Resize a picture with Pillow and OpenCV, and save the eight results one below the other.

Usage: resize.py PICTURE WIDTHxHEIGHT OUT.png
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

PILLOW = [Image.Resampling[name] for name in ("BILINEAR", "BICUBIC", "LANCZOS", "NEAREST")]
OPENCV = [cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_AREA, cv2.INTER_NEAREST]


def save_resized(source: Path, size: str, out: Path) -> None:
    width, height = map(int, size.split("x"))
    picture = Image.open(source).convert("RGB")
    results = [np.asarray(picture.resize((width, height), how)) for how in PILLOW]
    results += [cv2.resize(np.asarray(picture), (width, height), interpolation=h) for h in OPENCV]
    Image.fromarray(np.concatenate(results)).save(out, optimize=True)


if __name__ == "__main__":
    save_resized(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
