"""An ONNX network that gives each pixel of an image its chance of being each class."""

from ast import literal_eval
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.common.errors import InputError
from edge.common.weights import Weights
from edge.vine.masks import CANOPY_CLASSES
from edge.vision.backends import UnusableModel
from edge.vision.images import Image, Photo, padded
from edge.vision.network import Network
from edge.vision.tiling import tiles

CLASSES_BY_TASK = {"grape": ("cluster", "centre", "contour"), "canopy": CANOPY_CLASSES, "bud": ("bud",)}
CANOPY_LONG_SIDE_PX = 736
BUD_LONG_SIDE_PX = 1024


class Segmenter(Network):
    """A loaded network for grapes, the canopy or buds, which runs over an image tile by tile."""

    def __init__(self, path: Path, task: str, backend: str = "auto", threads: int = 1) -> None:
        self.task = task
        super().__init__(path, CLASSES_BY_TASK[task], backend, threads)

    def _adopt(self, names: list[str], output_shape: tuple[int, ...]) -> None:
        if tuple(names) != self.classes or output_shape != (1, len(names), *self.input_size_px[::-1]):
            raise UnusableModel(f"it was not made by edge-model train --task {self.task}")
        self._overlap_px = literal_eval(self._backend.metadata["overlap_px"])

    def probabilities(self, image: Image, wanted: NDArray[np.uint8] | None = None) -> NDArray[np.float32]:
        """Each pixel's chance of being each class, with shape (height, width, classes).

        The image is not scaled. Tiles that hold none of the mask `wanted` are left 0.
        """
        height, width = image.shape[:2]
        planes = np.zeros((len(self.classes), height, width), np.float32)
        for tile in tiles(width, height, self.input_size_px, self._overlap_px):
            x1, y1, x2, y2 = map(int, tile.core)
            if wanted is not None and not wanted[y1:y2, x1:x2].any():
                continue
            output = self._backend.infer(padded(image[tile.rows, tile.columns], *self.input_size_px))[0]
            left, top = tile.corner_px
            planes[:, y1:y2, x1:x2] = output[:, y1 - top : y2 - top, x1 - left : x2 - left]
        return planes.transpose(1, 2, 0)


def load_segmenter(task: str, path: Path | None = None, backend: str = "auto", threads: int = 1) -> Segmenter:
    if path is None and task == "bud":
        raise InputError("no bud weights are shipped; train yours with edge-model train --task bud.")
    return Segmenter(path or Weights.STANDARD.model(task), task, backend, threads)


def segment_canopy(photo: Photo, segmenter: Segmenter) -> NDArray[np.uint8]:
    """Each pixel's index in CANOPY_CLASSES, at the photo's size."""
    labels = segmenter.probabilities(photo.preview(CANOPY_LONG_SIDE_PX)).argmax(axis=2).astype(np.uint8)
    size_px = photo.width_px, photo.height_px
    return np.asarray(cv2.resize(labels, size_px, interpolation=cv2.INTER_NEAREST_EXACT), np.uint8)
