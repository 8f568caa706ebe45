"""The ground behind a close view of fruit."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from edge.vision.colour import LINEAR
from edge.vision.images import reading_photo, resized
from sim.scene.fruit.shading import Daylight
from sim.scene.ground import TEXTURE_PX, Texture, surface_texture
from sim.scene.look import Surface, random_colour
from sim.scene.relief import noise

PHOTO_CHANCE = 0.25
PEBBLES_CHANCE = 0.5
MOST_PEBBLES = 500
# The hue in degrees, saturation and value of each kind of ground.
GROUNDS = (
    ("grass", (55, 100), (0.5, 0.9), (0.2, 0.55)),
    ("grass", (35, 65), (0.2, 0.7), (0.3, 0.65)),
    ("mulch", (15, 45), (0.15, 0.65), (0.15, 0.6)),
    ("gravel", (15, 260), (0.0, 0.15), (0.2, 0.65)),
    ("gravel", (15, 45), (0.1, 0.4), (0.2, 0.6)),
    ("soil", (15, 40), (0.15, 0.55), (0.1, 0.6)),
)


def random_ground(photos: Sequence[Path], rng: np.random.Generator) -> Texture:
    """The reflectance of one of the photos, or of a drawn ground."""
    if photos and rng.random() < PHOTO_CHANCE:
        with reading_photo(photos[int(rng.integers(len(photos)))]) as photo:
            return np.asarray(LINEAR.astype(np.float32)[photo.preview(2 * TEXTURE_PX)])
    kind, *colour = GROUNDS[int(rng.integers(len(GROUNDS)))]
    ground = surface_texture(Surface(kind, random_colour(rng, *colour)), rng)
    if rng.random() < PEBBLES_CHANCE:
        _scatter_pebbles(ground, rng)
    return ground


def lit_ground(
    grounds: Sequence[Texture], side_px: int, light: Daylight, rng: np.random.Generator
) -> Texture:
    """Patches of two of the grounds, with the bush's dappled shade on them."""
    shape = side_px, side_px
    first, second = (_part(grounds[number], side_px, rng) for number in rng.integers(len(grounds), size=2))
    patches = noise(rng, shape, 3) + 1.5 * noise(rng, shape, 90) + rng.normal(-1, 1.5)
    ground = first + (second - first) * patches.clip(0, 1)[..., None]
    dapples = noise(rng, shape, rng.uniform(5, 20)) + 1.6 * noise(rng, shape, 80) + rng.normal(1.4, 1.4)
    lit = (2 * dapples).clip(0, 1)[..., None]
    return np.asarray(ground * (0.8 * light.sunlight * lit + 0.4 * light.skylight), np.float32)


def _part(ground: Texture, side_px: int, rng: np.random.Generator) -> Texture:
    taken_px = min(*ground.shape[:2], int(side_px * rng.triangular(0.45, 1.0, 1.6)))
    top, left = rng.integers(np.subtract(ground.shape[:2], taken_px - 1))
    part = resized(ground[top : top + taken_px, left : left + taken_px], side_px, side_px)  # type: ignore[arg-type]
    # Sunlight deepens the shade between blades and stones.
    deepened = cv2.pow(part / (part.mean() + 1e-3), rng.uniform(1, 2))
    return np.asarray(deepened / (deepened.mean() + 1e-3) * min(0.45, part.mean() + 0.05), np.float32)


def _scatter_pebbles(ground: Texture, rng: np.random.Generator) -> None:
    """Pale stones, each with its shadow, which a detector must not take for unripe berries."""
    usual = np.array(random_colour(rng, (15, 60), (0, 0.3), (0.4, 0.85)))
    shadow, to_shadow = (0.25 * ground.mean(axis=(0, 1))).tolist(), rng.normal(0, 0.25, 2)
    for _ in range(int(rng.integers(MOST_PEBBLES))):
        radius_px, angles = rng.lognormal(1.6, 0.45), np.sort(rng.uniform(0, 2 * np.pi, 9))
        outline_px = np.column_stack([np.cos(angles), np.sin(angles)]) * radius_px * rng.uniform(0.6, 1.4, 2)
        outline_px += rng.uniform(0, TEXTURE_PX, 2)
        cv2.fillPoly(ground, [(outline_px + radius_px * to_shadow).astype(np.int32)], shadow)
        cv2.fillPoly(ground, [outline_px.astype(np.int32)], (usual * rng.lognormal(0, 0.3)).tolist())
