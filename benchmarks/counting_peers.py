"""One peer of counting.py, in a process of its own: SLICER RUNTIME SCALE_BY_PHOTO_JSON SCRATCH."""

import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_VERBOSE": "false"}
sys.modules["openvino.tools.ovc"] = None  # importing it sends telemetry

import cv2
import numpy as np
import torch
import yaml
from ultralytics import YOLO

from edge.common.cores import usable_cores
from edge.common.weights import Weights
from edge.vision.berries import OVERLAP_PX
from edge.vision.detector import load_berry_detector
from models.training.settings import SHIPPED

PAPER_TILE_PX, PAPER_OVERLAP_PX, PAPER_CONFIDENCE = 700, 60, 0.1
OURS = load_berry_detector(backend="onnxruntime")
Counter = Callable[[np.ndarray], int]


def load_model(runtime: str, scratch: Path) -> YOLO:
    if runtime == "paper":
        # Untrained, so it finds nothing: the arithmetic is the same, and it is spared the merging.
        model = YOLO("yolov5s.yaml")
        model.model = type(model.model)("yolov5s.yaml", nc=2, verbose=False)
        model.model.args = {}
        return model
    path = SHIPPED / "berry.pt" if runtime == "pytorch" else Weights.STANDARD.model("berry")
    if runtime == "openvino":
        import openvino

        path = scratch / "berry_openvino_model"
        openvino.save_model(openvino.Core().read_model(Weights.STANDARD.model("berry")), path / "berry.xml")
        metadata = {"task": "detect", "batch": 1, "stride": 32, "imgsz": list(OURS.input_size_px)}
        (path / "metadata.yaml").write_text(yaml.dump(metadata | {"names": dict(enumerate(OURS.classes))}))
    model = YOLO(path, task="detect")
    model.overrides |= {"iou": OURS.max_iou, "agnostic_nms": True, "max_det": 3000}
    return model


def with_sahi(runtime: str, scratch: Path) -> Counter:
    from sahi import AutoDetectionModel
    from sahi.predict import get_sliced_prediction

    tile_px, overlap_px, confidence = OURS.input_size_px[0], OVERLAP_PX, OURS.confidence
    if runtime == "paper":
        tile_px, overlap_px, confidence = PAPER_TILE_PX, PAPER_OVERLAP_PX, PAPER_CONFIDENCE
    model = AutoDetectionModel.from_pretrained(
        "ultralytics",
        model=load_model(runtime, scratch),
        confidence_threshold=confidence,
        device="cpu",
        category_mapping={str(index): name for index, name in enumerate(OURS.classes)},
    )
    settings = dict.fromkeys(("slice_height", "slice_width"), tile_px)
    settings |= dict.fromkeys(("overlap_height_ratio", "overlap_width_ratio"), overlap_px / tile_px)
    settings |= {"perform_standard_pred": False, "verbose": 0}
    return lambda bgr: len(get_sliced_prediction(bgr[..., ::-1], model, **settings).object_prediction_list)


def with_supervision(runtime: str, scratch: Path) -> Counter:
    import supervision

    # A predictor runs one call at a time, so each of the slicer's threads borrows its own.
    idle = [load_model(runtime, scratch) for _ in range(usable_cores())]
    for model in idle:
        model(np.zeros((*OURS.input_size_px, 3), np.uint8))

    def detect(tile: np.ndarray) -> "supervision.Detections":
        model = idle.pop()
        found = supervision.Detections.from_ultralytics(model(tile, conf=OURS.confidence)[0])
        idle.append(model)
        return found

    slicer = supervision.InferenceSlicer(
        detect, slice_wh=OURS.input_size_px, overlap_wh=OVERLAP_PX, thread_workers=usable_cores()
    )
    return lambda bgr: len(slicer(bgr))


def read(path: str, scale: float) -> np.ndarray:
    if scale == 0.5:
        return cv2.imread(path, cv2.IMREAD_REDUCED_COLOR_2)
    return cv2.imread(path) if scale == 1 else cv2.resize(cv2.imread(path), None, fx=scale, fy=scale)


def main() -> None:
    slicer, runtime, scales, scratch = sys.argv[1:]
    count = (with_sahi if slicer == "sahi" else with_supervision)(runtime, Path(scratch))
    passes_s = []
    for _ in range(2 if runtime == "paper" else 4):
        started_s, counts = time.perf_counter(), []
        for path, scale in json.loads(scales).items():
            counts.append(count(read(path, 1 if runtime == "paper" else scale)))
            torch.set_num_threads(usable_cores())  # Ultralytics leaves a core idle
        passes_s.append(time.perf_counter() - started_s)
    print(json.dumps({"warm_s": passes_s[1:], "berries": float(np.mean(counts))}))


if __name__ == "__main__":
    main()
