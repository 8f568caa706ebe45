"""A YOLO detector."""

import math
from ast import literal_eval
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from edge.common.errors import InputError
from edge.common.weights import Weights
from edge.vision.classes import IGNORED, map_classes
from edge.vision.detections import BERRY_CLASSES, BUSH_CLASSES, Detections
from edge.vision.images import Image, padded
from edge.vision.network import Network
from edge.vision.tiling import split_in_parts
from edge.vision.yolo import box_cap, choose_decoder, suppress_duplicates

# YOLOv5's own default, for files that carry no threshold.
DEFAULT_MAX_IOU = 0.45
PART_OVERLAP_SIZES = 2.0
"""How far the parts of a crowded tile overlap, in sizes of its median object."""


class Detector(Network):
    """A loaded YOLO network that finds berries or bushes."""

    def _adopt(self, names: list[str], output_shape: tuple[int, ...]) -> None:
        metadata = self._backend.metadata
        self._class_ids = np.array(map_classes(names, self.classes))
        self._decode = choose_decoder(output_shape, len(names), metadata)
        self._box_cap = box_cap(self._decode, output_shape)
        self.max_iou = float(metadata.get("max_iou", DEFAULT_MAX_IOU))
        # The range of median object size that it works best at; other people's models do not say.
        self.object_size_px: tuple[float, float] | None = literal_eval(metadata.get("object_size_px", "None"))

    def detect(self, image: Image) -> Detections:
        """Fit an image of any size into the network's input; boxes are in the image's pixels."""
        height, width = image.shape[:2]
        input_width, input_height = self.input_size_px
        scale = min(input_width / width, input_height / height)
        fitted_width, fitted_height = max(1, round(width * scale)), max(1, round(height * scale))
        left, top = (input_width - fitted_width) // 2, (input_height - fitted_height) // 2
        # Bilinear at any ratio, as YOLO's own tools do, so that a model gives the same boxes here as there.
        fitted = np.asarray(cv2.resize(image, (fitted_width, fitted_height)), np.uint8)
        found = self.detect_tile(fitted, left, top)
        found = found.mapped(scale=(width / fitted_width, height / fitted_height)).clipped(width, height)
        return found[found.extents_px.min(axis=1) > 0]  # the others lay wholly in the padding

    def detect_tile(self, tile: Image, left_px: int = 0, top_px: int = 0) -> Detections:
        """Run on a tile no larger than the input, unscaled and placed at the given offset."""
        output = self._backend.infer(padded(tile, *self.input_size_px, left_px, top_px))
        found = self._decode(output[0], self.confidence)
        if self._box_cap and len(found) >= self._box_cap:
            return self._detect_in_parts(tile, left_px, top_px, found)
        found = replace(found, class_ids=self._class_ids[found.class_ids])
        found = suppress_duplicates(found[found.class_ids != IGNORED], self.max_iou)
        return found.mapped(shift_px=(-left_px, -top_px))

    def _detect_in_parts(self, tile: Image, left_px: int, top_px: int, capped: Detections) -> Detections:
        """Search a tile that filled the model's output again, a part at a time, so that nothing is lost.

        Each part keeps its scale and its place in the input, and the rest of the tile is left blank.
        """
        height, width = tile.shape[:2]
        overlap_px = max(1, math.ceil(PART_OVERLAP_SIZES * float(np.median(capped.extents_px.max(axis=1)))))
        parts = split_in_parts(width, height, overlap_px)
        if len(parts) == 1:
            raise InputError(
                f"{self.path}: it returns at most {self._box_cap} boxes, and finds that many even in "
                f"{width}×{height} px, so it would count short; export it with no NMS, or a higher max_det."
            )
        found = []
        for part in parts:
            left, top = part.corner_px
            in_part = self.detect_tile(tile[part.rows, part.columns], left_px + left, top_px + top)
            found.append(in_part.mapped(shift_px=(left, top)).centred_in(part.core))
        return Detections.join(found)


def load_berry_detector(
    path: Path | None = None, backend: str = "auto", threads: int = 1, weights: Weights = Weights.STANDARD
) -> Detector:
    return Detector(path or weights.model("berry"), BERRY_CLASSES, backend, threads)


def load_bush_detector(
    path: Path | None = None, backend: str = "auto", threads: int = 1, weights: Weights = Weights.STANDARD
) -> Detector:
    return Detector(path or weights.model("bush"), BUSH_CLASSES, backend, threads)
