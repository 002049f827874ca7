"""Write a seeded data set with its truth in many formats, and print the scores that it must get.

Usage: scored_sets.py classes | masks | boxes ENGINESCOPE

The models show what their pictures' pixels say, so each picture has a result of its own. The
scores are NumPy's, and for boxes pycocotools' of the boxes that `run` gives.
"""

import contextlib
import io
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

NAMES = ["ant", "bee hive", "crab"]
SIDE = 64
PICTURES = 40
ROWS = 60
VOID = 255
VOC_COLOURS = {0: (0, 0, 0), 1: (128, 0, 0), 2: (0, 128, 0), VOID: (224, 224, 192)}
RANDOM = np.random.default_rng(7)


def placed(name: str) -> Path:
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    return Path(name)


def write(name: str, lines: list[str], ending: str = "\n", encoding: str = "utf-8") -> None:
    placed(name).write_bytes("".join(line + ending for line in lines).encode(encoding))


def save(name: str, pixels: np.ndarray) -> None:
    Image.fromarray(pixels.astype(np.uint8)).save(placed(name))


def write_model(nodes: list[onnx.NodeProto], shape: list[int], **constants: np.ndarray) -> None:
    pixels = helper.make_tensor_value_info("pixels", TensorProto.FLOAT, [1, 3, SIDE, SIDE])
    result = helper.make_tensor_value_info("result", TensorProto.FLOAT, shape)
    weights = [numpy_helper.from_array(value, key) for key, value in constants.items()]
    graph = helper.make_graph(nodes, "model", [pixels], [result], weights)
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), "model.onnx")
    write("names.txt", NAMES)


def classes() -> dict[str, Any]:
    mean = helper.make_node("ReduceMean", ["pixels"], ["result"], axes=[2, 3], keepdims=0)
    write_model([mean], [1, 3])
    colours = np.array([RANDOM.permutation([40, 120, 200]) for _ in range(PICTURES)])
    predicted = colours.argmax(1)
    truth = np.where(RANDOM.random(PICTURES) < 0.7, predicted, RANDOM.integers(0, 3, PICTURES))
    for number, (colour, own) in enumerate(zip(colours, truth, strict=True)):
        save(f"pictures/{NAMES[own]}/{number}.png", np.full((SIDE, SIDE, 3), colour))

    rows = list(enumerate(truth))
    write("named.csv", ["file,class", *(f"{at}.png,{NAMES[own]}" for at, own in rows)])
    write("numbered.txt", [f"{at}.png {own}" for at, own in rows])
    write("stems.tsv", ["id\tlabel", *(f"{at}\t{NAMES[own].upper()}" for at, own in rows)])
    excel = [f'"{NAMES[own]}";x;{NAMES[own]}\\{at}.png' for at, own in rows]
    write("excel.csv", ["Label;Note;File name", *excel, ""], "\r\n", "utf-8-sig")
    return {
        "accuracy": np.mean(predicted == truth),
        "classes": [{"accuracy": np.mean(predicted[truth == own] == own)} for own in range(3)],
    }


def masks() -> dict[str, Any]:
    write_model([helper.make_node("Identity", ["pixels"], ["result"])], [1, 3, SIDE, SIDE])
    blocks = RANDOM.integers(0, 3, (PICTURES, 8, 8))
    other = RANDOM.choice([0, 0, 1, VOID], blocks.shape)
    true_blocks = np.where(RANDOM.random(blocks.shape) < 0.7, blocks, other)
    predicted, truth = (own.repeat(8, 1).repeat(8, 2) for own in (blocks, true_blocks))

    voc = np.array([VOC_COLOURS.get(own, (9, 9, own)) for own in range(256)], np.uint8)
    cvat = np.zeros((256, 3), np.uint8)
    cvat[:3] = [(5, 6, 7), (250, 50, 83), (51, 221, 255)]
    cvat[VOID] = VOC_COLOURS[VOID]
    table = [f"{NAMES[own]}:{','.join(map(str, cvat[own]))}::" for own in (2, 0, 1)]
    void = f"void:{','.join(map(str, cvat[VOID]))}::"
    write("cvat/labelmap.txt", ["# label:color_rgb:parts:actions", *table, void])
    for number, mask in enumerate(truth):
        save(f"pictures/{number}.png", np.eye(3)[predicted[number]] * 255)
        save(f"grey/{number}.png", mask)
        save(f"colour/{number}.png", voc[mask])
        save(f"cvat/SegmentationClass/{number}.png", cvat[mask])
        indexed = Image.fromarray(mask.astype(np.uint8))
        indexed.putpalette(RANDOM.integers(0, 256, 768, np.uint8).tobytes())
        indexed.save(placed(f"palette/{number}.png"))

    predicted, truth = predicted[truth != VOID], truth[truth != VOID]
    both = [np.sum((predicted == own) & (truth == own)) for own in range(3)]
    either = [np.sum((predicted == own) | (truth == own)) for own in range(3)]
    ious = np.divide(both, either)
    return {"mean_iou": ious.mean(), "classes": [{"mean_iou": iou} for iou in ious]}


def scene() -> tuple[list[list[int]], np.ndarray]:
    """Objects as class, left, top, width and height, and a picture of guesses near them."""
    objects = [
        [int(own) for own in (RANDOM.integers(3), *RANDOM.integers([0, 0, 8, 8], [36, 36, 28, 28]))]
        for _ in range(RANDOM.integers(0, 6))
    ]
    pixels = np.zeros((SIDE, SIDE, 3))
    pixels[:4, :, 0] = RANDOM.integers(40, 150, (4, SIDE))
    pixels[RANDOM.integers(4, 7, 8), range(20, 28), 0] = RANDOM.integers(1, 160, 8)
    for column, (own, left, top, width, height) in enumerate(objects * 2):
        box = np.array([left + width / 2, top + height / 2, width, height])
        pixels[:4, column, 0] = (box + RANDOM.normal(0, 1.2, 4)) * 255 / SIDE
        pixels[4 + (own + (RANDOM.random() < 0.15)) % 3, column, 0] = RANDOM.integers(30, 255)
    return objects, pixels


def write_coco(name: str, scenes: list[list[list[int]]], ids: list[int], crowds: bool) -> None:
    objects = [(at, own) for at, objects in enumerate(scenes) for own in objects]
    sizes = {"width": SIDE, "height": SIDE}
    document = {
        "info": {},
        "images": [{"id": at, "file_name": f"{at:02}.png", **sizes} for at in range(len(scenes))],
        "categories": [{"id": id_, "name": own} for id_, own in zip(ids, NAMES, strict=True)],
        "annotations": [
            {"id": number, "image_id": at, "category_id": ids[own], "bbox": box}
            | {"area": box[2] * box[3], "iscrowd": int(crowds and number % 6 == 0)}
            for number, (at, (own, *box)) in enumerate(objects, 1)
        ],
    }
    placed(name).write_text(json.dumps(document))


def write_yolo_and_voc(at: int, objects: list[list[int]]) -> None:
    plain, polygons, voc = [], [], []
    for own, left, top, width, height in objects:
        right, bottom = left + width, top + height
        box = np.array([left + width / 2, top + height / 2, width, height]) / SIDE
        corners = np.array([left, top, right, top, right, bottom, left, bottom]) / SIDE
        plain.append(" ".join(map(str, [own, *box])))
        polygons.append("\t".join(map(str, [2 - own, *corners])) + " ")
        sides = {"ymax": bottom, "xmin": left, "ymin": top, "xmax": right}
        bndbox = "".join(f"<{tag}> {value}.0 </{tag}>" for tag, value in sides.items())
        voc.append(f"<object><name>{NAMES[own]}</name><bndbox>{bndbox}</bndbox></object>")
    write(f"set/labels/val/{at:02}.txt", plain)
    write(f"polygons/labels/{at:02}.txt", [*polygons, ""], "\r\n", "utf-8-sig")
    write(f"voc/{at:02}.xml", ["<annotation>", *voc, "</annotation>"])


def coco_scores(name: str, lines: list[dict[str, Any]]) -> dict[str, Any]:
    found = [
        {"image_id": at, "category_id": box["index"], "score": box["score"]}
        | {"bbox": [*box["xyxy"][:2], *np.subtract(box["xyxy"][2:], box["xyxy"][:2])]}
        for at, line in enumerate(lines)
        for box in line["boxes"]
    ]
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(name)
        evaluation = COCOeval(truth, truth.loadRes(found), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
    precision = evaluation.eval["precision"][..., 0, -1]

    def means(part: np.ndarray) -> dict[str, float]:
        return {"map": part.mean(), "map50": part[0].mean()}

    return means(precision) | {"classes": [means(precision[..., own]) for own in range(3)]}


def boxes(program: str) -> dict[str, Any]:
    node = helper.make_node
    write_model(
        [
            node("Slice", ["pixels", "starts", "ends"], ["corner"]),
            node("Reshape", ["corner", "table"], ["rows"]),
            node("Mul", ["rows", "units"], ["result"]),
        ],
        [1, 7, ROWS],
        starts=np.zeros(4, np.int64),
        ends=np.array([1, 1, 7, ROWS]),
        table=np.array([1, 7, ROWS]),
        units=np.array([[SIDE]] * 4 + [[1]] * 3, np.float32),
    )
    scenes = []
    for at in range(PICTURES):
        objects, pixels = scene()
        scenes.append(objects)
        save(f"set/images/val/{at:02}.png", pixels)
        write_yolo_and_voc(at, objects)
    write("set/data.yaml", ["val: images/val", f"names: {NAMES}"])
    write("polygons/data.yaml", ["names:", *(f"  {2 - at}: {NAMES[at]}" for at in (2, 1, 0))])
    write_coco("coco.json", scenes, [0, 1, 2], crowds=False)
    write_coco("other_ids.json", scenes, [90, 7, 13], crowds=False)
    write_coco("crowds.json", scenes, [0, 1, 2], crowds=True)

    run = "run model.onnx set/images/val --view boxes --box-scores classes --threshold 0.001 --json"
    lines = subprocess.check_output([program, *run.split()], text=True).splitlines()
    results = [json.loads(line) for line in lines]
    return coco_scores("coco.json", results) | {"crowds": coco_scores("crowds.json", results)}


if __name__ == "__main__":
    kind = sys.argv[1]
    scores = boxes(sys.argv[2]) if kind == "boxes" else {"classes": classes, "masks": masks}[kind]()
    print(json.dumps(scores))
