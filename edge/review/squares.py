"""Squares of photos in which the user corrects the berries: a score for the detector, and training data.

A square's label file is all that is stored of it, and its name says where in which photo it lies.
"""

import random
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import FiniteFloat

from edge.common.errors import InputError
from edge.common.text import read_text
from edge.review.edits import Contents, Edit, content_of
from edge.review.outcome import Outcome, photo_id
from edge.review.tiles import open_photo
from edge.surveys.views import View
from edge.vision.detections import BERRY_CLASSES, Box, Detections, box_iou
from edge.vision.labels import GROUP_SEPARATOR, data_yaml, label_lines, training_jpeg
from edge.vision.matching import PAPER_IOU, match_boxes, scores

LABELLED_FOLDER = "labelled"
BERRIES_A_SIDE = 20
MIN_SIDE_PX = 64
UNKNOWN_BERRY_PX = 24
RESIZE_STEP = 1.15
SAME_BERRY_SHARE = 0.3
"""A tap within this share of a berry's width from its centre means that berry, and not one behind it."""
REMOVE_SHARE = 0.8
HASH_LETTERS = 12
NAME = re.compile(rf"[\w-]*-([0-9a-f]{{{HASH_LETTERS}}}){GROUP_SEPARATOR}(\d+)_(\d+)_([1-9]\d*)")


@dataclass(frozen=True)
class Square:
    """Part of one photo."""

    name: str
    view: View
    box_px: Box
    is_finished: bool
    """Until it is, it is kept apart, so that it is neither scored nor trained on."""
    labels_path: Path

    @property
    def side_px(self) -> float:
        return self.box_px[2] - self.box_px[0]

    def berries(self) -> Detections:
        """In pixels of the photo."""
        try:
            lines = [line.split() for line in read_text(self.labels_path).splitlines() if line.strip()]
            rows = np.array(lines, float).reshape(len(lines), 5)
            if not (np.isfinite(rows).all() and np.isin(rows[:, 0], range(len(BERRY_CLASSES))).all()):
                raise ValueError
        except ValueError:
            raise InputError(
                f"{self.labels_path}: each line must be a class, x, y, width and height; "
                "mend it, or remove it with its image."
            ) from None
        centres, reaches = rows[:, 1:3], rows[:, 3:] / 2
        shares = Detections.of(np.hstack([centres - reaches, centres + reaches]), 1, rows[:, 0])
        return shares.mapped(self.side_px, self.box_px[:2])

    def labels(self, berries: Detections) -> bytes:
        side_px = int(self.side_px)
        return label_lines(berries.mapped(shift_px=np.negative(self.box_px[:2])), side_px, side_px)


def has_squares(now: Outcome) -> bool:
    """Only the blueberry detector learns from boxes."""
    return now.fruit.classes == BERRY_CLASSES


def find_squares(now: Outcome) -> dict[str, Square]:
    """Those of the photos that are counted, by name."""
    views = {view.sha256[:HASH_LETTERS]: view for view in now.results.counted}
    squares = {}
    for is_finished in (False, True):
        for path in sorted(_labels_folder(now, is_finished).glob("*.txt")):
            if (named := NAME.fullmatch(path.stem)) and named[1] in views:
                x, y, side = map(int, named.groups()[1:])
                box_px = x, y, x + side, y + side
                squares[path.stem] = Square(path.stem, views[named[1]], box_px, is_finished, path)
    return squares


def score_squares(now: Outcome, squares: list[Square]) -> dict[str, dict[str, float | None]]:
    """Today's marks against the user's, for each class and for all, as edge-model evaluate scores them."""
    matches = [match_boxes(_found_in(now, each), each.berries(), PAPER_IOU) for each in squares]
    by_class = {name: scores(matches, class_id) for class_id, name in enumerate(now.fruit.classes)}
    return by_class | {"all": scores(matches)}


def can_be_scored(square: Square) -> bool:
    """Not if the bush's box has moved off it, as no berries are looked for there."""
    box_px = square.view.count.box_px
    lies_in_box = not box_px or (np.subtract(square.box_px, box_px) * (1, 1, -1, -1) >= 0).all()
    return bool(square.is_finished and lies_in_box)


def start_square(now: Outcome) -> Edit:
    """It is drawn at random, whatever was found there. The photos in the yield take turns."""
    taken = defaultdict(list)
    for square in find_squares(now).values():
        taken[square.view].append(square.box_px)
    views = now.results.counted if has_squares(now) else []
    left_out = {view for bush in now.results.surveys.left_out for view in bush.views}
    for view in sorted(views, key=lambda view: (view in left_out, len(taken[view]), random.random())):
        free = [box for box in _grid(now, view) if not any(box_iou(box, other) for other in taken[view])]
        if free:
            x, y, right, _ = box_px = random.choice(free)
            stem = re.sub("[^A-Za-z0-9_-]", "_", view.file.path.stem)[:40]
            name = f"{stem}-{view.sha256[:HASH_LETTERS]}{GROUP_SEPARATOR}{x}_{y}_{right - x}"
            square = Square(name, view, box_px, False, _labels_folder(now, False) / f"{name}.txt")
            return _edit(
                "start a square", square, {square.labels_path: square.labels(_found_in(now, square))}
            )
    raise InputError("No counted photo has room for another square.")


def mark_berry(
    now: Outcome, square: str, point_px: tuple[FiniteFloat, FiniteFloat], class_id: int | None
) -> Edit:
    """Add a berry of this class, or give it to the berry that is marked there. None removes that berry."""
    own = _square(now, square)
    berries = own.berries()
    if class_id is None:
        others = np.arange(len(berries)) != _berry_meant(berries, point_px)
        return _edit("remove a berry", own, {own.labels_path: own.labels(berries[others])})
    if class_id not in range(len(BERRY_CLASSES)):
        raise InputError(f"There is no class {class_id}; load the page again.")
    if (index := _nearest(berries, point_px, SAME_BERRY_SHARE)) is not None:
        berries.class_ids[index] = class_id
    else:
        reach_px = _usual_size_px(berries if len(berries) else _found(now, own.view)) / 2
        box_px = *np.subtract(point_px, reach_px), *np.add(point_px, reach_px)
        if not len(added := Detections.of(box_px, 1, class_id).centred_in(own.box_px)):
            raise InputError("Mark only the berries whose centres are inside the square.")
        berries = Detections.join([berries, added])
    return _edit(f"mark a {BERRY_CLASSES[class_id]} berry", own, {own.labels_path: own.labels(berries)})


def resize_berry(now: Outcome, square: str, point_px: tuple[FiniteFloat, FiniteFloat], larger: bool) -> Edit:
    own = _square(now, square)
    berries = own.berries()
    index = _berry_meant(berries, point_px)
    extent_px = berries.extents_px[index] * RESIZE_STEP ** (1 if larger else -1)
    centre_px, reach_px = berries.centres_px[index], extent_px.clip(2, own.side_px) / 2
    berries.boxes_px[index] = *(centre_px - reach_px), *(centre_px + reach_px)
    return _edit("resize a berry", own, {own.labels_path: own.labels(berries)})


def finish_square(now: Outcome, square: str) -> Edit:
    own, settings = _square(now, square), now.out / LABELLED_FOLDER / "data.yaml"
    if own.is_finished:
        raise InputError("That square is finished already.")
    # Labels go before their image, which on its own would teach that there are no berries in it.
    files = {
        settings: content_of(settings) or data_yaml(BERRY_CLASSES),
        _labels_folder(now, True) / own.labels_path.name: content_of(own.labels_path),
        _image_path(now, own): training_jpeg(open_photo(own.view.file.path).pixels(1, own.box_px)),
        own.labels_path: None,
    }
    return _edit("finish a square", own, files)


def discard_square(now: Outcome, square: str) -> Edit:
    own = _square(now, square)
    return _edit("discard a square", own, {_image_path(now, own): None, own.labels_path: None})


def _edit(description: str, square: Square, after: Contents) -> Edit:
    before = {path: content_of(path) for path in after}
    return Edit(description, before, after, photo_id(square.view.file), square.name)


def _square(now: Outcome, name: str) -> Square:
    if not (square := find_squares(now).get(name)):
        raise InputError("That square is gone, or its photo is no longer counted.")
    return square


def _labels_folder(now: Outcome, is_finished: bool) -> Path:
    return now.out / LABELLED_FOLDER / "labels" if is_finished else now.job.folder.private / "squares"


def _image_path(now: Outcome, square: Square) -> Path:
    return now.out / LABELLED_FOLDER / "images" / f"{square.name}.jpg"


def _found(now: Outcome, view: View) -> Detections:
    """A square judges and teaches the detector, so it holds every berry, whichever bush that is on."""
    return now.job.cache.all_berries(view.cache_key)


def _found_in(now: Outcome, square: Square) -> Detections:
    return _found(now, square.view).centred_in(square.box_px)


def _usual_size_px(berries: Detections) -> float:
    return float(np.median(berries.extents_px)) if len(berries) else UNKNOWN_BERRY_PX


def _grid(now: Outcome, view: View) -> list[tuple[int, int, int, int]]:
    """Squares side by side in the part that was counted. What is left over is shared out at random."""
    x1, y1, x2, y2 = open_photo(view.file.path).clipped(view.count.box_px)
    left, top, right, bottom = int(np.ceil(x1)), int(np.ceil(y1)), int(x2), int(y2)
    side = min(round(BERRIES_A_SIDE * _usual_size_px(_found(now, view))), right - left, bottom - top)
    if side < MIN_SIDE_PX:
        return []
    xs, ys = (
        range(first + random.randint(0, (last - first) % side), last - side + 1, side)
        for first, last in ((left, right), (top, bottom))
    )
    return [(x, y, x + side, y + side) for x in xs for y in ys]


def _nearest(berries: Detections, point_px: tuple[float, float], share_of_width: float) -> int | None:
    distances_px = np.linalg.norm(berries.centres_px - point_px, axis=1)
    near = np.flatnonzero(distances_px <= share_of_width * berries.extents_px.mean(axis=1))
    return int(near[distances_px[near].argmin()]) if len(near) else None


def _berry_meant(berries: Detections, point_px: tuple[float, float]) -> int:
    if (index := _nearest(berries, point_px, REMOVE_SHARE)) is None:
        raise InputError("No berry is marked there.")
    return index
