"""Frames such as the drone sees, cut from labelled aerial maps in which crowns are small."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np

from edge.vision.detections import Detections
from edge.vision.images import Image, Photo
from models.data.pieces import Piece, median_size_px
from models.data.windows import MIN_BUSH_SHARE_SEEN

# Two of DeepForest's samples. The first is trained on, and the second is for tuning.
CONIFERS_MAP, PINES_MAP = "2019_YELL_2_541000_4977000_image_crop.png", "OSBS_029.png"
FRAME_PX = np.array([416, 312])
CROWN_PX = (40, 110)
"""The range of the median crown's width in a frame."""
TUNING_STRIP_PX = 110
FOREST_TREE_SIZES = 4
"""A frame is dropped if it shows a crown this many times the median, as that is no crop plant."""
MIN_CUT_OUT_PX = 26
GROUND_PX = 72
MAX_TRIES = 50


def whole_map(path: Path, labels: Detections) -> Piece:
    return Piece(Photo.open(path).pixels(), labels, median_size_px(labels, 0))


def read_voc_map(path: Path) -> Piece:
    """A photo with a Pascal VOC file beside it."""
    boxes = [
        [float(box.findtext(name, "")) for name in ("xmin", "ymin", "xmax", "ymax")]
        for box in ElementTree.parse(path.with_suffix(".xml")).iter("bndbox")
    ]
    return whole_map(path, Detections.of(boxes))


def split_off_strip(whole: Piece) -> tuple[Piece, Piece]:
    """The part to train on, and a strip along the bottom to tune on."""
    top_px = len(whole.image) - TUNING_STRIP_PX
    return (
        Piece(whole.image[:top_px], whole.labels, whole.object_size_px),
        Piece(whole.image[top_px:], whole.labels.mapped(shift_px=(0, -top_px)), whole.object_size_px),
    )


def random_frame(whole: Piece, upright: bool, rng: np.random.Generator) -> tuple[Image, Detections] | None:
    """A frame at a random place and scale, and unless `upright` at any angle. None if none fits."""
    map_px, corners = np.array(whole.image.shape[1::-1]), np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])
    for _ in range(MAX_TRIES):
        scale = np.exp(rng.uniform(*np.log(CROWN_PX))) / whole.object_size_px
        angle = 0 if upright else rng.uniform(0, 2 * np.pi)
        turn = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        reach_px = np.abs(corners * FRAME_PX / 2 @ np.linalg.inv(turn).T).max(axis=0)
        if (2 * reach_px > map_px).any():
            continue
        shift_px = FRAME_PX / 2 - turn @ rng.uniform(reach_px, map_px - reach_px)
        # Crowns are round, so turning one moves its box and leaves its size.
        extents_px = whole.labels.extents_px
        halves_px = scale / 2 * (extents_px if upright else extents_px.mean(axis=1, keepdims=True))
        centres_px = whole.labels.centres_px @ turn.T + shift_px
        labels = Detections.of(np.hstack([centres_px - halves_px, centres_px + halves_px]))
        shares_seen = labels.clipped(*FRAME_PX).extents_px.prod(axis=1) / labels.extents_px.prod(axis=1)
        if (extents_px[shares_seen > 0] < FOREST_TREE_SIZES * whole.object_size_px).all():
            move = np.column_stack([turn, shift_px])
            image = cv2.warpAffine(whole.image, move, FRAME_PX.tolist(), flags=cv2.INTER_CUBIC)
            return np.asarray(image, np.uint8), labels[shares_seen >= MIN_BUSH_SHARE_SEEN].clipped(*FRAME_PX)
    return None


def cut_out_crowns(whole: Piece) -> Iterator[Image]:
    """The larger crowns, each without the margin of its loose box."""
    for (x, y), extent_px in zip(whole.labels.centres_px.astype(int), whole.labels.extents_px, strict=True):
        half_px = int(0.42 * extent_px.min())
        crown = whole.image[max(0, y - half_px) : y + half_px, max(0, x - half_px) : x + half_px]
        if extent_px.min() >= MIN_CUT_OUT_PX and crown.shape[:2] == (2 * half_px, 2 * half_px):
            yield crown


def open_ground(whole: Piece) -> Iterator[Image]:
    """Squares that no crown touches."""
    height, width = whole.image.shape[:2]
    for top in range(0, height - GROUND_PX, GROUND_PX // 2):
        for left in range(0, width - GROUND_PX, GROUND_PX // 2):
            touched = whole.labels.mapped(shift_px=(-left, -top)).clipped(GROUND_PX, GROUND_PX)
            if not touched.extents_px.prod(axis=1).any():
                yield whole.image[top : top + GROUND_PX, left : left + GROUND_PX]
