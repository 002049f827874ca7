"""Turns a picture into a model's input, in the terms of enginescope's recipes."""

import json
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

Pixels = NDArray[np.uint8]

LETTERBOX_GREY = (114, 114, 114)
MEAN_AND_DEVIATION = {
    "raw": (0.0, 1 / 255),
    "unit": (0.0, 1.0),
    "signed": (0.5, 0.5),
    "imagenet": ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
}


@dataclass(frozen=True)
class Recipe:
    normalize: str
    channels: Literal["rgb", "bgr"] = "rgb"
    # Without a fit, the model takes each picture at its own size.
    fit: Literal["crop", "letterbox"] | None = None
    side: int = 0

    def resize(self, picture: Image.Image) -> Pixels:
        size, bilinear = (self.side, self.side), Image.Resampling.BILINEAR
        if self.fit == "crop":
            picture = ImageOps.fit(picture, size, bilinear)
        elif self.fit == "letterbox":
            picture = ImageOps.pad(picture, size, bilinear, LETTERBOX_GREY)
        return np.asarray(picture)

    def scale(self, pixels: Pixels) -> NDArray[np.float32]:
        """Order and normalize the channels, which stay on the last axis."""
        mean, deviation = MEAN_AND_DEVIATION[self.normalize]
        ordered = pixels[..., ::-1] if self.channels == "bgr" else pixels
        return np.asarray((ordered / 255 - np.array(mean)) / np.array(deviation), np.float32)

    def to_json(self) -> str:
        resizing = {"fit": self.fit, "resizer": "pillow-bilinear"} if self.fit else {}
        return json.dumps({**resizing, "channels": self.channels, "normalize": self.normalize})
