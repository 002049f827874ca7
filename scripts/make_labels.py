"""Write the built-in class names in assets/labels from torchvision's wheel, without importing it.

Usage: pip download --no-deps torchvision && make_labels.py torchvision-*.whl
"""

import ast
import re
import sys
from pathlib import Path
from zipfile import ZipFile

FOLDER = Path(__file__).parent.parent / "assets/labels"
RENAMED = {"__background__": "background", "N/A": ""}


def lists_in(source: bytes) -> dict[str, list[str]]:
    assignments = (node for node in ast.parse(source).body if isinstance(node, ast.Assign))
    return {ast.unparse(node.targets[0]): ast.literal_eval(node.value) for node in assignments}


def evaluated_cityscapes_classes(source: bytes) -> list[str]:
    rows = re.findall(r'CityscapesClass\("(.+?)", \d+, (\d+),', source.decode())
    by_train_id = {int(train_id): name for name, train_id in rows if train_id != "255"}
    return [by_train_id[train_id] for train_id in range(len(by_train_id))]


def main(path: str) -> None:
    wheel = ZipFile(path)
    lists = lists_in(wheel.read("torchvision/models/_meta.py"))
    files = {
        "imagenet": lists["_IMAGENET_CATEGORIES"],
        "coco": lists["_COCO_CATEGORIES"],
        "voc": lists["_VOC_CATEGORIES"],
        "cityscapes": evaluated_cityscapes_classes(
            wheel.read("torchvision/datasets/cityscapes.py")
        ),
    }
    for stem, names in files.items():
        (FOLDER / f"{stem}.txt").write_text("".join(f"{RENAMED.get(n, n)}\n" for n in names))
    licence = next(name for name in wheel.namelist() if name.endswith("/LICENSE"))
    (FOLDER / "LICENSE-torchvision").write_bytes(wheel.read(licence))


if __name__ == "__main__":
    main(sys.argv[1])
