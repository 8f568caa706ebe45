"""A card against the truth."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.card.record import PhotoTaken
from edge.field.frame import LocalFrame
from edge.vision.camera import Camera, Pose, ground_point
from edge.vision.detections import box_iou
from sim.flight.detectors import Ellipsoids
from sim.scene.orchard import Orchard, Plant
from sim.scene.plants import UP
from sim.scene.render import bush_box

CANDIDATES = 12
MIN_IOU = 0.3


@dataclass(frozen=True)
class ScoredPhoto:
    """A photo's entry in the flight record, and what it truly shows."""

    photo: PhotoTaken
    pose: Pose
    bush: Plant | None
    """The one that the recorded box is really of."""
    whole: bool
    geotag_error_m: float
    berries: int
    """What picking the bush, or the length of hedge, would give."""


def score_photo(
    photo: PhotoTaken, pose: Pose, orchard: Orchard, lens: Camera, frame: LocalFrame, weeds: Ellipsoids
) -> ScoredPhoto:
    camera = lens.at_width(photo.image_size_px[0])
    boxes = true_boxes(orchard, pose, camera)
    overlaps = {index: float(box_iou(box, photo.box_px)) for index, box in boxes.items()}
    index = max(overlaps, key=overlaps.__getitem__, default=None)
    of_weed = box_iou(weeds.boxes_in_frame(pose, camera).boxes_px, photo.box_px).max(initial=0)
    if index is None or overlaps[index] < max(MIN_IOU, 0 if photo.hedge_length_m else of_weed):
        return ScoredPhoto(photo, pose, None, False, np.inf, 0)
    bush = orchard.bushes[index]
    error_m = float(np.linalg.norm(frame.ne_from_latlon(photo.position) - bush.position_ned_m[:2]))
    berries = _hedge_berries(photo, pose, orchard, camera, bush) if photo.hedge_length_m else bush.berries
    return ScoredPhoto(photo, pose, bush, is_whole(boxes[index], camera), error_m, berries)


def plants_by_bush(photos: Sequence[ScoredPhoto]) -> dict[tuple[int, int], list[int | None]]:
    """For each sample and bush number in the flight record, the true plant in each of its photos."""
    plants: dict[tuple[int, int], list[int | None]] = {}
    for each in photos:
        plant = each.bush.index if each.bush else None
        plants.setdefault((each.photo.sample, each.photo.bush), []).append(plant)
    return plants


def wrongly_joined(photos: Sequence[ScoredPhoto]) -> int:
    """Bushes whose photos are of different plants, and plants that have more than one number in a sample."""
    plants = plants_by_bush(photos)
    numbers = Counter((sample, plant) for (sample, _), own in plants.items() for plant in set(own) - {None})
    return sum(len(set(own)) > 1 for own in plants.values()) + sum(count > 1 for count in numbers.values())


def _hedge_berries(photo: PhotoTaken, pose: Pose, orchard: Orchard, camera: Camera, middle: Plant) -> int:
    """Each bush's fruit is taken as spread evenly over its share of the row."""
    layout, half_m = middle.layout, (photo.hedge_length_m or 0) / 2
    level_m = orchard.ground_height_m(*pose.position_ned_m[:2]) + layout.bush_height_m / 2
    middle_m = ground_point(np.reshape(photo.box_px, (2, 2)).mean(axis=0), pose, camera, level_m)
    bushes = [bush for bush in orchard.bushes if bush.layout is layout and bush.row == middle.row]
    along_m = np.array([(bush.position_ned_m - middle_m)[:2] @ layout.along_ne for bush in bushes])
    inside_m = np.diff(
        (along_m[:, None] + np.array([-0.5, 0.5]) * layout.bush_spacing_m).clip(-half_m, half_m)
    )
    return int(inside_m[:, 0] @ [bush.berries for bush in bushes] / layout.bush_spacing_m)


def true_boxes(orchard: Orchard, pose: Pose, camera: Camera) -> dict[int, Sequence[float]]:
    """Those of the bushes nearest the middle of the picture, the nearest first."""
    offsets_m = orchard.feet_ned_m + orchard.heights_m[:, None] / 2 * UP - pose.position_ned_m
    nearest = np.linalg.norm((offsets_m @ pose.ned_from_camera)[:, :2], axis=1).argsort()[:CANDIDATES]
    return {index: box for index in nearest.tolist() if (box := bush_box(orchard, index, pose, camera))}


def is_whole(box: Sequence[float], camera: Camera) -> bool:
    return min(box[:2]) >= 0 and box[2] <= camera.width_px and box[3] <= camera.height_px
