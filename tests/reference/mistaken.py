"""Save tensors as mistaken programs make them, with Pillow, OpenCV and NumPy.

Usage: mistaken.py COUNT PHOTO...

Each photo is first saved here with an EXIF tag. Prints a line of JSON for each tensor: the
arguments for `explain`, and the codes of its mistakes.
"""

import json
import random
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

PILLOW = {"bilinear": Image.BILINEAR, "bicubic": Image.BICUBIC, "nearest": Image.NEAREST}
OPENCV = {"linear": cv2.INTER_LINEAR, "cubic": cv2.INTER_CUBIC, "nearest": cv2.INTER_NEAREST}
CONSTANTS = {
    "unit": (0, 1),
    "raw": (0, 1 / 255),
    "signed": (0.5, 0.5),
    "imagenet": ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    "unusual": ([0.37, 0.52, 0.11], [0.31, 0.18, 0.44]),
}
CHOICES = {
    "size": [(192, 224), (256, 256), (160, 120), None],
    "fit": ["stretch", "crop", "letterbox"],
    "resizer": [f"pillow-{name}" for name in PILLOW] + [f"opencv-{name}" for name in OPENCV],
    "channels": ["rgb", "bgr"],
    "layout": ["nchw", "nhwc"],
    "normalize": list(CONSTANTS),
    "dtype": ["float32", "float16", "float64"],
    "orientation": ["apply", "ignore"],
    "batch": [1, 2, 4],
}


@dataclass(frozen=True)
class Program:
    fit: str
    resizer: str
    channels: str
    layout: str
    normalize: str
    size: tuple[int, int] | None = (224, 192)
    dtype: str = "float32"
    orientation: str = "apply"
    batch: int = 1

    def resized(self, picture: Image.Image, size: tuple[int, int]) -> np.ndarray:
        library, name = self.resizer.split("-")
        if library == "pillow":
            return np.asarray(picture.resize(size, PILLOW[name]))
        return cv2.resize(np.asarray(picture), size, interpolation=OPENCV[name])

    def fitted(self, picture: Image.Image) -> np.ndarray:
        if self.size is None or self.fit == "stretch":
            return self.resized(picture, self.size or picture.size)
        width, height = self.size
        scales = width / picture.width, height / picture.height
        if self.fit == "crop":
            pixels = self.resized(picture, tuple(int(n * max(scales) + 1e-9) for n in picture.size))
            top, left = round((pixels.shape[0] - height) / 2), round((pixels.shape[1] - width) / 2)
            return pixels[top : top + height, left : left + width]
        pixels = self.resized(picture, tuple(round(n * min(scales)) for n in picture.size))
        spare = height - pixels.shape[0], width - pixels.shape[1], 0
        return np.pad(pixels, [(n // 2, n - n // 2) for n in spare], constant_values=114)

    def tensor(self, path: str) -> np.ndarray:
        picture = Image.open(path)
        picture = ImageOps.exif_transpose(picture) if self.orientation == "apply" else picture
        mean, std = CONSTANTS[self.normalize]
        values = (self.fitted(picture) / 255 - mean) / std
        values = values[..., ::-1] if self.channels == "bgr" else values
        values = values.transpose(2, 0, 1) if self.layout == "nchw" else values
        batch = np.zeros((self.batch, *values.shape), self.dtype)
        batch[0] = values
        return batch


def main(count: int, photos: list[str]) -> None:
    draw, tag = random.Random(6), Image.Exif()
    for number, photo in enumerate(photos):
        tag[0x0112] = [6, 3, 8][number % 3]
        Image.open(photo).convert("RGB").save(f"{number}.jpg", exif=tag, quality=95)
    for number in range(count):
        fields = ("fit", "resizer", "channels", "layout", "normalize")
        chosen = {field: draw.choice(CHOICES[field][:4]) for field in fields}
        meant, codes = Program(**chosen), draw.sample(list(CHOICES), draw.randint(0, 3))
        others = {code: [x for x in CHOICES[code] if x != getattr(meant, code)] for code in codes}
        made = replace(meant, **{code: draw.choice(options) for code, options in others.items()})
        if made.size is None:
            codes = [code for code in codes if code not in ("fit", "resizer")]

        picture, file = (
            f"{number % len(photos)}.jpg",
            Path(f"{number}.{draw.choice(['npy', 'bin'])}"),
        )
        tensor = made.tensor(picture)
        tensor.tofile(file) if file.suffix == ".bin" else np.save(file, tensor)
        flags = " ".join(f"--{field} {value}" for field, value in chosen.items())
        line = f"{file} {picture} --size 224x192 {flags}"
        print(json.dumps({"line": line, "codes": sorted(codes), "made": str(made)}))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
