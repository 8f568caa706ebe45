"""Squares of real foliage and ground, all from photos whose licences allow commercial use."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from edge.vision.images import Image, Photo, resized
from models.data.folders import photos_in
from models.recipes.maps import CONIFERS_MAP, cut_out_crowns, read_voc_map

PARK_PHOTO = Path("camera-samples", "dji-fc300s", "DJI_0018.JPG")
# The columns of that photo which show only trees, and only lawn and road.
PARK_TREES_PX, PARK_GROUND_PX = (0, 2800), (3250, 4000)
MEADOW_MAP = "2019_BLAN_3_751000_4330000_image_crop.jpg"
MEADOW_ROWS_PX = (100, 340)
"""These hold no tree."""
VINE_LEAF, VINE_ALLEY = 1, 2
MIN_PURE_SHARE = 0.93


def open_foliage(data: Path, woodland: Path) -> list[list[Image]]:
    """Sets of leafy squares: broadleaf trees from above at two scales, conifers, and vines."""
    trees = Photo.open(data / PARK_PHOTO).pixels()[:, slice(*PARK_TREES_PX)]
    return [
        list(_squares(trees, 150)),
        list(_squares(trees, 330)),
        list(cut_out_crowns(read_voc_map(woodland / CONIFERS_MAP))),
        list(_vineyard_squares(data, VINE_LEAF, 170)),
    ]


def open_grounds(data: Path, woodland: Path) -> list[Image]:
    park = Photo.open(data / PARK_PHOTO).pixels()[:, slice(*PARK_GROUND_PX)]
    meadow = Photo.open(woodland / MEADOW_MAP).pixels()[slice(*MEADOW_ROWS_PX)]
    # The vineyard's cameras stand far closer to the ground than a drone does.
    alleys = (resized(each, 48, 48) for each in _vineyard_squares(data, VINE_ALLEY, 130))
    return [*_squares(park, 250), *_squares(meadow, 120), *alleys]


def _vineyard_squares(data: Path, mask_value: int, side_px: int) -> Iterator[Image]:
    """Those that the masks of `vine-canopy` give almost wholly to one class."""
    for path in photos_in(data / "vine-canopy" / "images"):
        mask = cv2.imread(str(data / "vine-canopy" / "masks" / f"{path.stem}.png"), cv2.IMREAD_UNCHANGED)
        pairs = zip(
            _squares(Photo.open(path).pixels(), side_px), _squares(np.asarray(mask), side_px), strict=True
        )
        yield from (square for square, classes in pairs if (classes == mask_value).mean() >= MIN_PURE_SHARE)


def _squares(image: Image, side_px: int) -> Iterator[Image]:
    for top in range(0, image.shape[0] - side_px + 1, side_px):
        for left in range(0, image.shape[1] - side_px + 1, side_px):
            yield image[top : top + side_px, left : left + side_px]
