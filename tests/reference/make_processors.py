"""Record what transformers' image processors make of three pictures, for tests/app/configs.rs.

Usage: make_processors.py > tests/fixtures/processors.jsonl

It needs transformers and Pillow, but not torch. Each line has a configuration, and for each
picture the tensor's shape and the values of a few cells, in steps of one level.
"""

import importlib
import json
from typing import Any

import numpy as np
import transformers
from PIL import Image

SIZES = [(83, 61), (50, 77), (301, 90)]
# The cells' places, as shares of the last row and column. They take in every edge and corner.
PLACES = [(0, 0), (0.02, 0.51), (0.3, 0.98), (0.47, 0.33), (0.62, 0.7), (0.97, 0.04), (1, 1)]
DEFAULTS = """Beit Bit Blip CLIP ChineseCLIP ConditionalDetr ConvNext DPT DeformableDetr DeiT Detr
EfficientNet GLPN GroundingDino Levit Mask2Former MaskFormer MobileNetV1 MobileNetV2 MobileViT
OwlViT PoolFormer Pvt RTDetr Sam Segformer Siglip Swin2SR TextNet ViT Yolos""".split()
CONSTANTS = {"image_mean": [0.1, 0.4, 0.7], "image_std": [0.2, 0.3, 0.5]}
EDGES = {"size": {"shortest_edge": 70, "longest_edge": 133}}
CHANGED: list[tuple[str, dict[str, Any]]] = [
    ("ViT", {"size": 40, "resample": 0, "do_rescale": False} | CONSTANTS),
    ("DeiT", {"size": 48, "crop_size": 41}),
    ("Beit", {"size": 48, "do_center_crop": True, "crop_size": {"height": 31, "width": 55}}),
    ("CLIP", {"size": 45, "crop_size": 40, "resample": 1}),
    ("Bit", {"size": {"shortest_edge": 45}, "crop_size": {"height": 30, "width": 44}}),
    ("ConvNext", {"size": 56, "crop_pct": 0.9}),
    ("Levit", {"size": 56, "crop_size": 56}),
    ("PoolFormer", {"size": {"height": 50, "width": 50}, "crop_size": 50, "crop_pct": 0.95}),
    ("PoolFormer", {"size": {"height": 40, "width": 60}, "crop_size": 40}),
    ("MobileViT", {"size": 72, "crop_size": 64, "do_normalize": True} | CONSTANTS),
    ("EfficientNet", {"size": 40, "rescale_offset": True, "rescale_factor": 1 / 127.5} | CONSTANTS),
    ("DPT", {"size": 70, "keep_aspect_ratio": True, "ensure_multiple_of": 14}),
    ("DPT", {"size": {"height": 50, "width": 80}, "ensure_multiple_of": 32}),
    ("DPT", {"do_resize": False, "do_pad": True, "size_divisor": 14} | CONSTANTS),
    ("GLPN", {"size_divisor": 10}),
    ("Swin2SR", {"pad_size": 10}),
    ("Sam", {"size": {"longest_edge": 64}, "pad_size": {"height": 70, "width": 80}}),
    ("Detr", {"size": 70, "max_size": 133}),
    ("Detr", EDGES | {"pad_size": {"height": 140, "width": 140}}),
    ("Yolos", EDGES),
    ("Mask2Former", {"size": {"height": 50, "width": 70}}),
    ("MaskFormer", EDGES | {"size_divisor": 0}),
    (
        "RTDetr",
        {"size": {"max_height": 64, "max_width": 96}, "do_pad": True}
        | {"pad_size": {"height": 64, "width": 96}},
    ),
]


def picture(width: int, height: int) -> Image.Image:
    """Neighbours differ widely, so that a shift by one pixel shows."""
    y, x = np.mgrid[:height, :width]
    levels = [(x * 37 + y * 91), (x * x + y * 53), (x * 71 + y * y)]
    return Image.fromarray((np.stack(levels, -1) % 256).astype(np.uint8))


def process(config: dict[str, Any], image: Image.Image) -> np.ndarray:
    name = config["image_processor_type"] + "Pil"
    # The package's own export of a class asks for torch if any of its methods can use it.
    module = importlib.import_module(f"transformers.{transformers._class_to_module[name]}")
    processor = getattr(module, name).from_dict(config)
    return np.asarray(processor(image)["pixel_values"][0], np.float64)


def record(config: dict[str, Any]) -> dict[str, Any]:
    black, white = (process(config, Image.new("RGB", (64, 64), c)) for c in ("black", "white"))
    level = float(f"{np.abs(white - black).max() / 255:.4g}")
    tensors = []
    for size in SIZES:
        tensor = process(config, picture(*size))
        _, height, width = tensor.shape
        cells = [tensor[:, int(y * (height - 1)), int(x * (width - 1))] for y, x in PLACES]
        values = np.rint(np.concatenate(cells) / level).astype(int).tolist()
        tensors.append({"shape": [height, width], "values": values})
    return {"config": config, "level": level, "tensors": tensors}


def configs() -> list[dict[str, Any]]:
    cases = [(name, {}) for name in DEFAULTS] + CHANGED
    return [{"image_processor_type": f"{name}ImageProcessor"} | keys for name, keys in cases]


if __name__ == "__main__":
    for config in configs():
        print(json.dumps(record(config), separators=(",", ":")))
