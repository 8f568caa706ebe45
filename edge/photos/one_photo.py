"""Counting one photo."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from edge.estimate.canopy import Canopy
from edge.photos.foliage import find_foliage
from edge.photos.fruit import Fruit, Models
from edge.photos.method import Region
from edge.photos.overlay import draw_overlay
from edge.photos.search import Search, best_turn, frame_plant, search, upright
from edge.vision import quality
from edge.vision.bunches import berries_in_bunches
from edge.vision.condition import Condition, measure_condition
from edge.vision.detections import Box, Detections
from edge.vision.images import Photo
from edge.vision.likeness import find_details
from edge.vision.upright import turned_back

FEW_BERRIES = 5


@dataclass(frozen=True)
class Request:
    """What is known of a photo before it is counted."""

    region: Region = Region.CROP
    box_px: Box | None = None
    box_image_size_px: tuple[int, int] | None = None
    """The size of the frame that the box was measured in, if that is not the photo."""
    pitch_deg: float | None = None
    check_quality: bool = True
    picture_bytes: float = field(default=math.inf, repr=False)
    """It changes no count, so it is left out of the repr, which keys the cache."""


@dataclass(frozen=True)
class PhotoCount:
    """The numbers found in one photo."""

    reason: str | None = None
    """Why it has no count, if it hasn't."""
    by_class: tuple[int, ...] = ()
    box_px: Box | None = None
    scale: float = 1.0
    flags: tuple[str, ...] = ()
    canopy: Canopy | None = None
    plant_confidence: float | None = None
    """How sure the detector was of the plant, if it was asked."""
    in_bunches: int = 0
    """How many of the berries are packed as grapes are."""
    condition: Condition | None = None
    clusters: int | None = None
    """None for a fruit whose clusters are not counted."""


@dataclass(frozen=True)
class Counted:
    """A count, with the berries' boxes and the picture that are too large to keep in memory."""

    count: PhotoCount
    berries: Detections = field(default_factory=lambda: Detections.of([]))
    overlay_jpeg: bytes = b""
    details: bytes = b""
    """What its plant is known again by in another photo; not needed if a flight record names the plant."""
    berries_behind: Detections = field(default_factory=lambda: Detections.of([]))
    """Those that were found in its box but not counted, as they hang in the row behind."""


def count_photo(photo: Photo, request: Request, fruit: Fruit, models: Models) -> Counted:
    """Check the photo, find its plant and count the berries. May raise UnreadablePhoto."""

    def no_plant() -> Counted:
        blurred = request.check_quality and quality.is_blurred(photo)
        return Counted(PhotoCount("blurred" if blurred else f"no {fruit.plant} found"))

    if request.check_quality and (reason := quality.fault(photo, request.pitch_deg, fruit.plant)):
        return Counted(PhotoCount(reason))
    region, known_box = request.region, None
    if request.box_px and region != Region.WHOLE:
        known_box = x1, y1, x2, y2 = _box_in_photo(request.box_px, request.box_image_size_px, photo)
        if min(x2 - x1, y2 - y1) < 8:
            return Counted(PhotoCount(f"its {fruit.plant} box lies outside the photo"))
    needs_box = bool(region != Region.WHOLE and models.find_plants and not known_box)
    framed = frame_plant(photo, known_box, needs_box, models)
    if needs_box and not framed.box:  # a plant on its side may not be known for one
        if not (searched := best_turn(framed, 0, 0, region, models)):
            return no_plant()
    elif needs_box:
        searched = upright(search(framed, region, models), region, models)
    else:
        searched = search(framed, region, models)
        if models.find_plants and not request.box_px and len(searched.berries) < FEW_BERRIES:
            if not len(plants := models.find_plants(framed.photo)):
                return no_plant()
            searched = replace(searched, framed=replace(framed, plants=plants))
    framed = searched.framed
    if request.check_quality and quality.is_blurred(framed.photo, framed.box, searched.found.sure_sizes_px):
        return Counted(PhotoCount("blurred"))
    return _described(searched, request, fruit, models)


def _described(searched: Search, request: Request, fruit: Fruit, models: Models) -> Counted:
    framed, berries = searched.framed, searched.berries
    photo, box, turns = framed.photo, framed.box, framed.quarter_turns
    canopy, behind = None, Detections.of([])
    if box and fruit.pvr_by_canopy:
        foliage = find_foliage(photo, box, berries)
        canopy, berries, behind = foliage.canopy, foliage.berries, foliage.berries_behind
    flags = quality.box_flags(box, framed.plants, photo.width_px, photo.height_px) if box else []
    if not (models.find_plants or request.box_px) and len(berries) < FEW_BERRIES:
        flags.append("bare")  # or it is not of a plant, which only the user can tell
    count = PhotoCount(
        by_class=tuple(np.bincount(berries.class_ids, minlength=len(fruit.classes)).tolist()),
        box_px=turned_back(Detections.of(box), turns, photo).box(0) if box and turns else box,
        scale=searched.found.scale,
        flags=(*flags, "turned") if turns else tuple(flags),
        canopy=canopy,
        plant_confidence=framed.confidence,
        in_bunches=berries_in_bunches(berries),
        clusters=models.count_clusters(berries) if models.count_clusters else None,
        condition=measure_condition(photo, box, searched.found, framed.clipped)
        if models.find_recolouring
        else None,
    )
    return Counted(
        count,
        turned_back(berries, turns, photo),
        draw_overlay(photo, box, berries, fruit, request.picture_bytes),
        b"" if request.box_image_size_px else find_details(photo, box).to_bytes(),
        turned_back(behind, turns, photo),
    )


def _box_in_photo(box_px: Box, image_size_px: tuple[int, int] | None, photo: Photo) -> Box:
    """A video frame shares the still's centre and width, but may be cut to another height."""
    size_px = np.array([photo.width_px, photo.height_px])
    frame_px = np.array(image_size_px or size_px)
    scale = size_px[0] / frame_px[0]
    return Detections.of(box_px).mapped(scale, (size_px - scale * frame_px) / 2).clipped(*size_px).box(0)
