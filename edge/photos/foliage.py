"""A bush's own foliage: how much it hides, and which berries in its box hang on a bush behind it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.estimate.canopy import Canopy
from edge.photos.plant_mask import SIDE_PX, Mask, mask_places, plant_mask
from edge.vision.detections import Box, Detections
from edge.vision.images import Photo

DEPTH_WINDOW_PX = SIDE_PX // 6
"""The gaps are counted over about four leaves' length round each leaf."""
LEAST_GAP_SHARE = 0.02
"""Fewer gaps than this can't be told from the mask's mistakes."""
LEAST_COVER = 0.03
JOINING_PX = 5
MIN_BERRIES = 5
BEHIND_SIZE_SHARE = 0.88
"""Berries that are this much smaller than the bush's own are further away."""
BEHIND_STANDARD_ERRORS = 2.5


@dataclass(frozen=True)
class Foliage:
    """One bush, parted from the ground and from the row behind."""

    mask: Mask
    """It covers the bush's box."""
    berries: Detections
    berries_behind: Detections
    canopy: Canopy | None
    """None if the box holds almost no foliage."""


def find_foliage(photo: Photo, box: Box, berries: Detections) -> Foliage:
    """`berries` are all those in the box."""
    mask = plant_mask(photo, box, berries)
    behind = _row_behind(mask, box, berries)
    mask, is_behind = mask & ~behind, behind[mask_places(berries, box, mask.shape)]
    own = berries[~is_behind]
    return Foliage(mask, own, berries[is_behind], measure_canopy(mask, box, own))


def measure_canopy(mask: Mask, box: Box, berries: Detections) -> Canopy | None:
    if (cover := float(mask.mean())) < LEAST_COVER:
        return None
    gap_shares = 1 - cv2.blur(mask.astype(np.float32), (DEPTH_WINDOW_PX,) * 2)[mask]
    depth = float(-np.log(LEAST_GAP_SHARE + (1 - LEAST_GAP_SHARE) * gap_shares).mean())
    if len(berries) < MIN_BERRIES:
        return Canopy(depth, None)
    box_area_px = (box[2] - box[0]) * (box[3] - box[1])
    return Canopy(depth, cover * box_area_px / float(np.median(berries.extents_px)) ** 2)


def _row_behind(mask: Mask, box: Box, berries: Detections) -> Mask:
    """Foliage that stands apart from the bush, runs out of the top of its box, and has smaller berries.

    It takes all three, since a bush's own branch may do any two.
    """
    places = mask_places(berries, box, mask.shape)
    joined = cv2.medianBlur(mask.astype(np.uint8), JOINING_PX)
    joined[places] = 1
    parts = cv2.connectedComponents(cv2.dilate(joined, np.ones((3, 3))))[1]
    behind, part_of_berry = np.zeros_like(mask), parts[places]
    if len(berries) < 2 * MIN_BERRIES:
        return behind
    own_part = np.bincount(part_of_berry).argmax()
    sizes = _log_sizes_against(berries, part_of_berry == own_part)
    for part in set(parts[0].tolist()) & set(part_of_berry.tolist()) - {own_part}:
        theirs = sizes[part_of_berry == part]
        chance_sd = sizes[part_of_berry == own_part].std() / np.sqrt(len(theirs))
        if theirs.mean() < min(np.log(BEHIND_SIZE_SHARE), -BEHIND_STANDARD_ERRORS * chance_sd):
            behind |= parts == part
    if not behind.any():
        return behind
    # Loose sprigs go with whichever bush is much the nearer.
    to_behind, to_own = (
        cv2.distanceTransform((~each).astype(np.uint8), cv2.DIST_L2, 3)
        for each in (behind, parts == own_part)
    )
    return np.asarray(2 * to_behind < to_own)


def _log_sizes_against(berries: Detections, is_own: Mask) -> NDArray[np.float32]:
    """Each berry's size against the bush's own of its class, as ripe ones are larger."""
    sizes = np.log(np.maximum(berries.extents_px.mean(axis=1), 1))
    for class_id in np.unique(berries.class_ids):
        of_class = berries.class_ids == class_id
        sizes[of_class] -= np.median(sizes[of_class & is_own if (of_class & is_own).any() else of_class])
    return np.asarray(sizes, np.float32)
