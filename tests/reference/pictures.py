"""Save a photo in many ways, and the pixels that Pillow reads from those and from other files.

Usage: pictures.py PHOTO FOLDER_OF_OTHERS

Prints each picture's path. Its pixels are in NUMBER.npy, upright, as RGBA or as one deep channel.
For 16-bit colour, which Pillow cuts to 8 bits, they are OpenCV's.
"""

import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

TIFF_MODES = "1 L LA P RGB RGBA CMYK I;16 I F"
WAYS = {
    "jpg": ("L RGB CMYK", [{}, {"progressive": True}, {"subsampling": 0}, {"subsampling": 1}]),
    "png": ("1 L LA P RGB RGBA I;16", [{}]),
    "tif": (TIFF_MODES, [{"compression": x} for x in (None, "tiff_lzw", "tiff_adobe_deflate")]),
    "TIFF": ("L RGB", [{"compression": "packbits"}, {"compression": "jpeg"}, {"big_tiff": True}]),
    "fax.tif": ("1", [{"compression": "group4"}]),
    "bmp": ("1 L P RGB RGBA", [{}]),
    "gif": ("L P", [{}, {"interlace": False}, {"transparency": 3}]),
    "webp": ("RGB RGBA", [{}, {"lossless": True}]),
    "pnm": ("1 L RGB I;16", [{}]),
}


def in_mode(photo: Image.Image, mode: str) -> Image.Image:
    grey = np.asarray(photo.convert("L"))
    deep = {"I;16": grey.astype("u2") * 251, "I": grey.astype("i4") * 9, "F": grey / np.float32(9)}
    picture = Image.fromarray(deep[mode]) if mode in deep else photo.convert(mode)
    if mode.endswith("A"):
        picture.putalpha(Image.fromarray(grey[::-1]))
    return picture


def saved(photo: Image.Image) -> Iterator[Path]:
    for ending, (modes, all_options) in WAYS.items():
        for mode in modes.split():
            for number, options in enumerate(all_options):
                path = Path(f"{mode}-{number}.{ending}")
                in_mode(photo, mode).save(path, **options)
                yield path
    for ending in ("jpg", "png", "tif", "webp"):
        for tag in range(1, 9):
            exif = Image.Exif()
            exif[0x0112] = tag
            photo.save(path := Path(f"turned-{tag}.{ending}"), exif=exif)
            yield path
    for ending in ("png", "tif", "ppm"):
        cv2.imwrite(f"deep.{ending}", np.asarray(photo).astype("u2") * 251)
        yield Path(f"deep.{ending}")
    for name in ("really-png.jpg", "猫 と قطة.JPG", "no-ending"):
        photo.save(name, "PNG")
        yield Path(name)


def pixels(path: Path) -> np.ndarray:
    picture = ImageOps.exif_transpose(Image.open(path))
    if picture.mode in ("I;16", "I;16B", "I", "F"):
        return np.asarray(picture)[..., None]
    deep = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    if deep is not None and deep.dtype == np.uint16:
        return deep[..., [2, 1, 0, 3][: deep.shape[2]]]
    return np.asarray(picture.convert("RGBA"))


def main(photo: Path, others: Path) -> None:
    warnings.simplefilter("ignore")
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    own = saved(Image.open(photo).convert("RGB").resize((67, 45)))
    number = 0
    for path in [*own, *sorted(others.glob("*/*"))]:
        try:
            np.save(f"{number}.npy", np.ascontiguousarray(pixels(path), "f4"))
        except (UnidentifiedImageError, OSError, SyntaxError):
            continue
        print(path)
        number += 1


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
