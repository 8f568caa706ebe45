"""Bird's-eye orchards made of real crowns and foliage over real ground, with drawn shadows."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.vision.detections import Detections
from edge.vision.images import Image, resized
from models.data.pieces import Piece

WIDTH_PX, HEIGHT_PX = 416, 312
HEART_SHARE = 0.45
MIN_GROUND_PX = 20
MAX_HEART_GROUND = 0.15
EMPTY_CHANCE = 0.06
SOFT_CHANCE = 0.4
STRAY_SHADOW_CHANCE = 0.2
DAPPLED_CHANCE = 0.55
SKY_SHARES = np.array([0, 0.1, 0.42], np.float32)
LUMINANCE = np.array([0.3, 0.59, 0.11], np.float32)
DRY_TINTS = ((1.25, 1.0, 0.68), (1.15, 1.0, 0.85), (1.4, 0.92, 0.68), (1.04, 1.0, 0.95))
"""Straw, loam, red earth and chalk."""
LEAF_TINTS = ((0.95, 1.05, 0.88), (0.92, 1.06, 0.98), (1.02, 1.06, 0.66), (0.8, 1.15, 0.7))
"""Olive, blue-grey, yellow-green and green."""


def foliage_and_ground(side_views: Sequence[Piece]) -> tuple[list[Image], list[Image]]:
    """The middle of each bush that is dense there, and the strip of ground in front of each row."""
    foliage, grounds = [], []
    for view in side_views:
        for (x, y), extent in zip(view.labels.centres_px.astype(int), view.labels.extents_px, strict=True):
            half = int(HEART_SHARE * extent.min() / 2)
            heart = view.image[y - half : y + half, x - half : x + half]
            if 1 - green_share(heart) <= MAX_HEART_GROUND:
                foliage.append(heart)
        in_front = view.image[int(view.labels.boxes_px[:, 3].max()) :]
        if len(in_front) >= MIN_GROUND_PX:
            grounds.append(in_front)
    return foliage, grounds


def green_share(image: Image) -> float:
    return float((image[..., 1] > image[..., 0]).mean())


def composite(
    foliage: Sequence[Image], grounds: Sequence[Image], rng: np.random.Generator
) -> tuple[Image, Detections]:
    """`foliage` holds squares of leaves. A few that are neighbours in that list make the crowns."""
    scene = _ground(grounds, rng)
    if rng.random() < EMPTY_CHANCE:
        return scene.clip(0, 255).astype(np.uint8), Detections.of([])

    width_px, first = rng.uniform(40, 135), int(rng.integers(len(foliage)))
    sun_angle = rng.uniform(0, 2 * np.pi)
    from_sun = np.array([np.cos(sun_angle), np.sin(sun_angle)])
    hardness, raggedness, size_spread = (
        rng.triangular(0, 0.9, 1),
        rng.uniform(0.06, 0.2),
        rng.triangular(0, 0, 0.5),
    )
    crowns, cover, boxes = np.zeros_like(scene), np.zeros(scene.shape[:2], np.float32), []
    for centre_px in _places(width_px, rng):
        side_px = int(1.25 * width_px * rng.lognormal(0, 0.1) * max(0.35, 1 - rng.exponential(size_spread)))
        patch = foliage[(first + int(rng.integers(12))) % len(foliage)]
        leaves, opacity = _crown(patch, side_px, 0.5 * hardness * from_sun, raggedness, rng)
        move = np.column_stack([np.eye(2), (centre_px - side_px / 2).round()])
        leaves, opacity = (cv2.warpAffine(each, move, (WIDTH_PX, HEIGHT_PX)) for each in (leaves, opacity))
        left, top, width, height = cv2.boundingRect((opacity > 0.5).astype(np.uint8))
        if min(width, height) > 0.22 * side_px:
            boxes.append((left, top, left + width, top + height))
            crowns = cv2.blendLinear(leaves, crowns, opacity, cover * (1 - opacity))
            cover = np.maximum(cover, opacity)
    if boxes and rng.random() < 0.6:
        crowns = _tinted(
            crowns,
            LEAF_TINTS,
            rng.triangular(40, 80, 185) * cover.mean() / (crowns * cover[..., None]).mean(),
            rng,
        )
    shadow = _shadow(cover, from_sun * width_px * rng.triangular(0.05, 0.4, 1.4), rng)
    # Shade is lit by the sky, so it can be far bluer than the ground beside it.
    darkening = 1 - rng.triangular(0, 0.2, 1) * SKY_SHARES
    scene *= 1 - (0.2 + 0.72 * hardness) * shadow[..., None] * darkening
    scene += (crowns - scene) * cover[..., None]
    image = scene.clip(0, 255).astype(np.uint8)
    if rng.random() < SOFT_CHANCE:  # as if enlarged from a map
        share = min(1.0, rng.uniform(18, 50) / width_px)
        image = resized(resized(image, int(WIDTH_PX * share), int(HEIGHT_PX * share)), WIDTH_PX, HEIGHT_PX)
    return image, Detections.of(boxes)


def _ground(grounds: Sequence[Image], rng: np.random.Generator) -> NDArray[Any]:
    """Two real grounds, in patches. Either may have dried out."""
    surfaces = [_spread(grounds[int(rng.integers(len(grounds)))], rng) for _ in range(2)]
    first, second = (
        _tinted(each, DRY_TINTS, rng.uniform(95, 185) / each.mean(), rng) if rng.random() < 0.55 else each
        for each in surfaces
    )
    mix = np.clip(0.5 + _noise(WIDTH_PX, HEIGHT_PX, rng.integers(3, 12), rng) + rng.normal(0, 1.5), 0, 1)
    return np.asarray(first + (second - first) * mix[..., None], np.float32)


def _tinted(
    image: NDArray[Any], tints: Sequence[tuple[float, ...]], gain: float, rng: np.random.Generator
) -> NDArray[Any]:
    """The picture mostly or wholly in one of the tints."""
    share, tint = rng.uniform(0.65, 1), np.array(tints[int(rng.integers(len(tints)))])
    return cv2.transform(image, gain * (share * np.outer(tint, LUMINANCE) + (1 - share) * np.eye(3)))


def _places(width_px: float, rng: np.random.Generator) -> NDArray[Any]:
    """Where plants stand in the frame or just outside it: in rows, with gaps."""
    spacing_px = width_px * rng.triangular(0.8, 1.1, 2.3)
    row_spacing_px = max(spacing_px, width_px * rng.uniform(1.2, 3))
    angle = rng.normal(0, 0.06) if rng.random() < 0.4 else rng.uniform(0, np.pi)
    axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    places = np.mgrid[-9:10, -6:7].reshape(2, -1).T + rng.random(2)
    from_middle_px = (places * (spacing_px, row_spacing_px)) @ axes + rng.normal(
        0, 0.05 * width_px, places.shape
    )
    middle_px = np.array([WIDTH_PX, HEIGHT_PX]) / 2
    near = (np.abs(from_middle_px) < middle_px + 0.2 * width_px).all(axis=1)
    return np.asarray(from_middle_px[near & (rng.random(len(near)) > 0.1)] + middle_px)


def _shadow(cover: NDArray[Any], reach_px: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
    """The crowns' outlines, drawn out away from the sun. A tall trunk parts a shadow from its crown."""
    shares = np.linspace(rng.uniform(0.3, 0.9), 1, 4)
    moves = (np.column_stack([np.eye(2), share * reach_px]) for share in shares)
    shadow = np.max([cv2.warpAffine(cover, move, (WIDTH_PX, HEIGHT_PX)) for move in moves], axis=0)
    if rng.random() < STRAY_SHADOW_CHANCE:  # of trees that are out of view
        shadow = np.maximum(shadow, shadow[::-1, ::-1] * (3 * _noise(WIDTH_PX, HEIGHT_PX, 3, rng)).clip(0, 1))
    if rng.random() < DAPPLED_CHANCE:
        flecks = _noise(WIDTH_PX, HEIGHT_PX, rng.uniform(45, 130), rng) + _noise(WIDTH_PX, HEIGHT_PX, 20, rng)
        shadow = shadow * (flecks + rng.uniform(0.9, 2.6)).clip(0, 1)
    return np.asarray(shadow)


def _noise(width: int, height: int, cells: Any, rng: np.random.Generator) -> NDArray[Any]:
    coarse = rng.standard_normal((max(2, int(cells * height / width)), max(2, int(cells))), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def _spread(ground: Image, rng: np.random.Generator) -> NDArray[Any]:
    """A patch of ground, mirrored outwards until it fills the frame."""
    scale = rng.uniform(0.3, 1.0) if max(ground.shape) > WIDTH_PX / 2 else rng.uniform(1.2, 3.5)
    small = np.rot90(
        resized(ground, *(max(8, int(side * scale)) for side in ground.shape[1::-1])), int(rng.integers(4))
    )
    spread = np.pad(small, ((0, HEIGHT_PX), (0, WIDTH_PX), (0, 0)), mode="reflect")
    return spread[-HEIGHT_PX:, -WIDTH_PX:].astype(np.float32)


def _crown(
    patch: Image, side_px: int, from_sun: NDArray[Any], raggedness: float, rng: np.random.Generator
) -> tuple[NDArray[Any], NDArray[Any]]:
    """A square of leaves lit as a dome is, and its ragged opacity, which keeps bright leaves at the rim."""
    leaves = np.rot90(resized(patch, side_px, side_px), int(rng.integers(4))).astype(np.float32)
    y, x = np.ogrid[-1 : 1 : side_px * 1j, -1 : 1 : side_px * 1j]
    inside = 1 - np.hypot(x, y) / 0.8
    lobes = _noise(side_px, side_px, 5, rng) + _noise(side_px, side_px, 15, rng)
    leafy = (leaves[..., 1] - leaves[..., 1].mean()) / 255
    opacity = np.clip(12 * (0.8 * inside + raggedness * 0.6 * lobes + 0.5 * leafy), 0, 1) * (inside > -0.15)
    light = 1 + 0.06 * lobes - from_sun[0] * x - from_sun[1] * y
    return (leaves * light[..., None]).astype(np.float32), opacity.astype(np.float32)
