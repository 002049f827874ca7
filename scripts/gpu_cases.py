"""The engines that check_gpu.py holds to their ONNX files."""

from dataclasses import dataclass

# The most that |difference| / |reference| may be, and the share of integers that may differ.
FLOAT32, RTX, FLOAT16 = (1e-3, 1e-3), (1e-2, 1e-2), (3e-2, 1e-3)
BATCHES = "1x3x224x224:4x3x224x224:8x3x224x224"
IMAGENET = "--fit crop --crop-fraction 0.95 --resizer pillow-bicubic --normalize imagenet"


@dataclass(frozen=True)
class Case:
    """An engine, and what must come of running it."""

    engine: str
    view: str
    recipe: str = ""
    pictures: int = 1
    # The batch that each picture goes in; all go alone if this is empty.
    batches: tuple[int, ...] = ()
    # Picture sizes, each with the profile that must be chosen for it.
    sizes: tuple[tuple[int, int, int], ...] = ()
    tolerance: tuple[float, float] = FLOAT32
    runtime: str = "trt-8.6"
    # The values of extra inputs, by name.
    inputs: tuple[tuple[str, tuple[int, ...]], ...] = ()
    # The flags to build the engine with first, if it is not one of engines/.
    build: str | None = None


CASES = [
    Case("red_mask_1024", "mask", pictures=2),
    Case("sepia_512", "image", pictures=2),
    Case("class_map_batch4", "mask", pictures=6, batches=(4, 4, 4, 4, 2, 2)),
    Case("nhwc_features", "tensor", "--size 342x386"),
    Case("nhwc_two_classes", "classes", "--normalize raw", pictures=100),
    Case("resnet18_fp16", "classes", IMAGENET, tolerance=FLOAT16),
    Case("resnet18_fp16", "classes", IMAGENET, 5, (5,) * 5, tolerance=FLOAT16),
    Case("resnet18_fp16", "classes", IMAGENET, 40, (32,) * 32 + (8,) * 8, tolerance=FLOAT16),
    Case("selfie_segmentation", "mask", pictures=2),
    Case(
        "esrgan_slim_x4",
        "image",
        "--normalize raw",
        batches=(1, 2, 2, 1),
        sizes=((400, 200, 0), (200, 400, 1), (200, 400, 1), (500, 100, 0)),
    ),
    Case("mobilenet_v1_050_160_nhwc_fp16", "classes", "--normalize signed", tolerance=FLOAT16),
    Case("ultraface_rfb320", "boxes", "--normalize signed"),
    Case("tint", "image"),
    Case("tint_hwc", "image"),
    Case("tint_chw32", "image"),
    Case("half_io", "image", tolerance=FLOAT16),
    Case("half_io_chw2", "image", tolerance=FLOAT16),
    Case("half_io_hwc8", "image", tolerance=FLOAT16),
    Case("uint8_input", "image"),
    Case("two_outputs", "mask", pictures=3),
    Case("bright_points", "tensor", pictures=5),
    Case("bright_points", "tensor", "--mean 1,1,1"),
    Case("tint_rtx_1_4", "image", tolerance=RTX, runtime="rtx-1.4"),
    Case("tint_rtx_1_5", "image", tolerance=RTX, runtime="rtx-1.5"),
    Case("tint_rtx_1_6", "image", tolerance=RTX, runtime="rtx-1.6"),
    Case("multistyle26", "image", "--multiple 4", inputs=(("style_weights", (0, 1) + (0,) * 24),)),
    Case("shape_input", "image", inputs=(("size", (40, 200)),)),
]
for rtx in ("rtx-1.4", "rtx-1.6"):
    CASES += [
        Case(
            "resnet18",
            "classes",
            IMAGENET,
            3,
            (3,) * 3,
            (),
            RTX,
            rtx,
            build=f"--profile input:{BATCHES}",
        ),
        Case("selfie_segmentation", "mask", tolerance=RTX, runtime=rtx, build=""),
        Case(
            "shape_input",
            "image",
            "",
            1,
            (),
            (),
            RTX,
            rtx,
            (("size", (40, 200)),),
            "--profile size:16x16:64x64:256x256",
        ),
    ]
for newer in ("lean-10", "dispatch-10"):
    CASES += [
        Case("tint_portable", "image", pictures=2, runtime=newer),
        Case("nhwc_features_portable", "tensor", "--size 342x386", runtime=newer),
        Case("bright_points_portable", "tensor", pictures=5, runtime=newer),
        Case("bright_points_portable", "tensor", "--mean 1,1,1", runtime=newer),
        Case("tint_no_runtime", "image", runtime=newer),
    ]
CASES += [
    Case("bright_points_portable", "tensor", pictures=2),
    Case("tint_no_runtime", "image", runtime="lean-8"),
]
