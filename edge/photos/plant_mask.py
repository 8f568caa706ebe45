"""Telling foliage from the ground behind it, by clues that each photo calibrates for itself.

Colours and textures are taken against this bush's own leaves and this photo's own ground, so that the light,
the soil and the white balance drop out. A first pass takes the leaves to be what surrounds the berries, and
a second learns both from the first. Each weighs its clues by a tiny model from `sim.learning.mask`.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.vision.detections import Box, Detections, middle_of
from edge.vision.images import Photo

WEIGHTS_PATH = Path(__file__).with_name("plant_mask.json")
SIDE_PX = 176
"""The longer side of the box in the mask, at which a leaf is about 7 px long."""
MIN_SIDE_PX = 8
TEXTURE_FACTOR = 4
"""Texture is measured on a picture this many times finer, where blades of grass show."""
SURROUND_SHARE = 1.3
CORE_RADIUS, RIM_RADIUS = 0.6, 1.1
"""Against the ellipse that fills the box: inside the one is mostly bush, and outside the other ground."""
COLOUR_BINS, COLOUR_REACH = 48, 1.2
LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 12)
"""The offset keeps the noise in deep shade from passing for colour."""
TINY = 1e-6

Plane = NDArray[np.float32]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class PixelModel:
    """One hidden layer. The last row of each array is its bias."""

    hidden: Plane
    output: Plane

    def chances(self, clues: Plane) -> Plane:
        """For each pixel, the chance that it shows a bush."""
        hidden = self.hidden[:-1].T @ clues.reshape(len(clues), -1) + self.hidden[-1:].T
        log_odds = self.output[:-1] @ np.maximum(hidden, 0, out=hidden) + self.output[-1]
        return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2), np.float32).reshape(clues.shape[1:])


@cache
def shipped_models() -> list[PixelModel]:
    return [
        PixelModel(np.array(each["hidden"], np.float32), np.array(each["output"], np.float32))
        for each in json.loads(WEIGHTS_PATH.read_bytes())
    ]


def plant_mask(photo: Photo, box: Box, berries: Detections) -> Mask:
    """Which parts of the box show a bush, whether this one or another."""
    clues, (first, second) = Clues(photo, box, berries), shipped_models()
    return second.chances(clues.second(first.chances(clues.first()))) > 0.5


def mask_places(berries: Detections, box: Box, shape: tuple[int, ...]) -> tuple[NDArray[np.intp], ...]:
    """The row and the column of each berry in a mask of the box."""
    shares = (berries.centres_px - box[:2]) / np.subtract(box[2:], box[:2])
    return tuple((shares[:, ::-1] * shape).astype(np.intp).clip(0, np.subtract(shape, 1)).T)


class Clues:
    """What is measured at each pixel of a box, as a stack of planes for each pass."""

    def __init__(self, photo: Photo, box: Box, berries: Detections) -> None:
        x1, y1, x2, y2 = box
        scale = SIDE_PX / max(x2 - x1, y2 - y1)
        width, height = (max(MIN_SIDE_PX, round(side_px * scale)) for side_px in (x2 - x1, y2 - y1))
        fine = cv2.resize(
            _pixels_from(photo, box, TEXTURE_FACTOR * scale),
            (TEXTURE_FACTOR * width, TEXTURE_FACTOR * height),
        )
        self._colours, self._textures = _log_colours(_shrunk(fine, TEXTURE_FACTOR)), _textures(fine)
        self._radii = _radii(width, height)
        middle = np.median(self._colours[:2, self._radii < CORE_RADIUS], axis=1)[:, None]
        self._bins = _bins(self._colours[:2].reshape(2, -1) - middle)
        self._of_ground = _shares(_bins(_ground_colours(photo, box, scale)[:2] - middle))
        centres = np.zeros((height, width), np.float32)
        centres[mask_places(berries, box, centres.shape)] = 1
        self._on_berry, self._by_berry = (cv2.dilate(centres, np.ones((size, size))) for size in (3, 9))

    def first(self) -> Plane:
        # The core counts for a little, so that a bush with no fruit has leaves too.
        likely = (self._by_berry - self._on_berry) * (self._radii < 1) + 0.05 * (self._radii < CORE_RADIUS)
        of_likely = _shares(self._bins, likely.ravel())
        leafiness = (of_likely / (of_likely + self._of_ground))[self._bins] ** 2 * likely.ravel()
        return self._against(leafiness, self._of_ground)

    def second(self, chances: Plane) -> Plane:
        """With one more clue: the straight line through the others that best parts this photo's pixels."""
        of_ground = (self._of_ground + _shares(self._bins, (1 - chances.ravel()) ** 2)) / 2
        clues = self._against((np.square(chances * chances) * (self._radii < 1)).ravel(), of_ground)
        flat, signed = clues.reshape(len(clues), -1), 2 * chances.ravel()[::7] - 1
        some = np.vstack([flat[:, ::7], np.ones_like(signed)])
        sure = some * np.abs(signed) * signed**2
        ridge = 1e-3 * len(signed) * np.eye(len(some), dtype=np.float32)
        line = np.linalg.solve(sure @ some.T + ridge, sure @ np.sign(signed))
        return np.concatenate([clues, 2 * (line[:-1] @ flat + line[-1]).reshape(1, *chances.shape)])

    def _against(self, leafiness: NDArray[Any], of_ground: Plane) -> Plane:
        """The clues, given how surely each pixel is a leaf. Their factors only bring them to a like size."""
        weights = (leafiness / (leafiness.sum() + TINY)).astype(np.float32)
        log_ratio = np.log(_shares(self._bins, weights) / of_ground)[self._bins].reshape(self._radii.shape)
        red, blue, brightness = (plane - plane.ravel() @ weights for plane in self._colours)
        textures = (3 * (plane / (plane.ravel() @ weights + 1e-3) - 1) for plane in self._textures)
        sharp = [log_ratio / 2, 5 * red, 5 * blue, brightness, *textures]
        return np.array([*sharp, *(cv2.blur(plane, (5, 5)) for plane in sharp), self._on_berry], np.float32)


def _pixels_from(photo: Photo, box: Box, least_scale: float) -> NDArray[np.uint8]:
    """The box at a scale that needs no resampling, and no second decoding."""
    return photo.pixels(min(photo.base_scale, 2 ** np.ceil(np.log2(least_scale))), box)


def _textures(fine: NDArray[Any]) -> list[Plane]:
    grey = cv2.LUT(cv2.cvtColor(fine, cv2.COLOR_RGB2GRAY), LOG_LEVELS)
    # The root lets many small steps, as in grass, outweigh the one edge of a leaf.
    return [
        _shrunk(cv2.sqrt(np.abs(cv2.Laplacian(picture, cv2.CV_32F))), factor)
        for picture, factor in ((grey, TEXTURE_FACTOR), (_shrunk(grey, 2), TEXTURE_FACTOR // 2))
    ]


def _ground_colours(photo: Photo, box: Box, scale: float) -> Plane:
    """Those in the box's corners, and above and below it. Beside it stand the neighbours."""
    x1, y1, x2, y2 = box
    _, top, _, bottom = photo.clipped(middle_of(box, SURROUND_SHARE))
    colours = _log_colours(_pixels_from(photo, (x1, top, x2, bottom), scale / 2))
    first, last = (2 * (y - y1) / (y2 - y1) - 1 for y in (top, bottom))
    return colours[:, _radii(colours.shape[2], colours.shape[1], first, last) > RIM_RADIUS]


def _radii(width: int, height: int, top: float = -1.0, bottom: float = 1.0) -> Plane:
    """How far each pixel is from the box's centre, where its edges are at 1."""
    xs, ys = np.linspace(-1, 1, width, dtype=np.float32), np.linspace(top, bottom, height, dtype=np.float32)
    return np.asarray(np.sqrt(xs[None] ** 2 + ys[:, None] ** 2))


def _log_colours(image: NDArray[Any]) -> Plane:
    """Red and blue against green, which shade hardly moves, and then the brightness."""
    red, green, blue = cv2.split(cv2.LUT(image, LOG_LEVELS))
    return np.array([red - green, blue - green, green], np.float32)


def _bins(colours: NDArray[Any]) -> NDArray[np.intp]:
    red, blue = ((colours / COLOUR_REACH + 1) * COLOUR_BINS / 2).clip(0, COLOUR_BINS - 1).astype(np.intp)
    return np.asarray(red * COLOUR_BINS + blue)


def _shares(bins: NDArray[np.intp], weights: NDArray[Any] | None = None) -> Plane:
    """A smoothed histogram of colours, with no bin quite empty."""
    counts = np.bincount(bins, weights, COLOUR_BINS**2).astype(np.float32).reshape(COLOUR_BINS, -1)
    return np.asarray(cv2.GaussianBlur(counts, (3, 3), 0).ravel() / (counts.sum() + TINY) + 2e-4, np.float32)


def _shrunk(image: NDArray[Any], factor: int) -> NDArray[Any]:
    """By halves, which OpenCV does fastest."""
    half = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return half if factor == 2 else _shrunk(half, factor // 2)
