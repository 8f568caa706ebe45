"""What light, lenses and cameras' processing do to a picture, at random."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.vision.images import Image, resized

_LEVELS = np.linspace(0, 1, 256)[:, None]
COARSE_CHANCE = 0.25
"""How often the picture is as from a video frame or a distant camera: too small, and enlarged again."""
MAX_COARSENESS = 2.3

Step = Callable[[NDArray[Any], np.random.Generator], NDArray[Any]]


def vary_photometry(image: Image, rng: np.random.Generator, hue_spread_deg: float) -> Image:
    height, width = image.shape[:2]
    varied = _some_of([(0.35, _shade), (0.12, _haze), (0.9, _expose)], image, rng)
    if rng.random() < COARSE_CHANCE:
        share = 1 / rng.uniform(1.15, MAX_COARSENESS)
        varied = cv2.resize(varied, None, fx=share, fy=share, interpolation=cv2.INTER_AREA)
        steps = [(0.3, _blur), (0.1, _smear), (0.2, _add_noise), (0.35, _sharpen), (0.8, _compress)]
    else:
        steps = [(0.2, _blur), (0.1, _defocus), (0.1, _smear), (0.2, _add_noise), (0.3, _sharpen)]
        steps += [(0.4, _compress)]
    varied = resized(_some_of(steps, varied, rng), width, height)
    return np.asarray(
        cv2.transform(varied, _colour_turn(rng.normal(0, hue_spread_deg), rng.lognormal(0, 0.22))), np.uint8
    )


def _some_of(
    steps: Sequence[tuple[float, Step]], image: NDArray[Any], rng: np.random.Generator
) -> NDArray[Any]:
    for chance, step in steps:
        if rng.random() < chance:
            image = step(image, rng)
    return image


def _shade(image: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
    patches = (
        np.where(rng.random((9, 9, 1)) < 0.35, rng.integers(85, 200), 255).astype(np.uint8).repeat(3, axis=2)
    )
    return cv2.multiply(image, cv2.resize(patches, image.shape[1::-1]), scale=1 / 255)


def _expose(image: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
    """Change the exposure, more often up, which bleaches green berries as drone cameras do."""
    gains = rng.lognormal(0.06, 0.24) * rng.lognormal(0, 0.045, 3)
    black = rng.normal(0.01, 0.045)
    curve = (_LEVELS ** rng.lognormal(0, 0.17) - black) / (1 - black) * gains
    return cv2.LUT(image, (255 * curve.clip(0, 1)).round().astype(np.uint8)[None])


def _haze(image: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
    """Lift the shadows towards a pale blue, as air and flat picture profiles do."""
    veil = rng.uniform(0.05, 0.3) * rng.uniform((0.7, 0.9, 1), (1, 1, 1.4))
    curve = veil + (1 - veil) * _LEVELS ** rng.uniform(0.65, 1)
    return cv2.LUT(image, (255 * curve).round().astype(np.uint8)[None])


def _blur(image: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
    return cv2.GaussianBlur(image, (5, 5), sigmaX=rng.uniform(0.3, 1.1), sigmaY=rng.uniform(0.3, 1.1))


def _defocus(image: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
    from_centre_px = np.hypot(*np.ogrid[-3:4, -3:4])
    disc = (rng.uniform(1.5, 3.6) - from_centre_px).clip(0, 1)
    return cv2.filter2D(image, -1, disc / disc.sum())


def _smear(image: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
    """Motion blur, in any direction."""
    angle, (y, x) = rng.uniform(0, math.pi), np.ogrid[-3:4, -3:4]
    along_px, across_px = x * math.cos(angle) + y * math.sin(angle), y * math.cos(angle) - x * math.sin(angle)
    line = (rng.uniform(1.5, 3.8) - abs(along_px)).clip(0, 1) * (1 - abs(across_px)).clip(0, 1)
    return cv2.filter2D(image, -1, line / line.sum())


def _add_noise(image: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
    strength = rng.triangular(0.02, 0.04, 0.24)
    return cv2.addWeighted(
        image, 1, rng.integers(256, size=image.shape, dtype=np.uint8), strength, -128 * strength
    )


def _sharpen(image: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
    amount = rng.uniform(0.3, 1.5)
    return cv2.addWeighted(
        image, 1 + amount, cv2.GaussianBlur(image, (0, 0), rng.uniform(0.7, 2)), -amount, 0
    )


def _compress(image: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
    """Save as JPEG, at this size or twice it. Its blocks fall anywhere, so their place teaches nothing."""
    (top, left), zoom = rng.integers(16, size=2).tolist(), int(rng.integers(1, 3))
    shifted = cv2.resize(
        cv2.copyMakeBorder(image, top, 0, left, 0, cv2.BORDER_REFLECT), None, fx=zoom, fy=zoom
    )
    _, stored = cv2.imencode(".jpg", shifted, (cv2.IMWRITE_JPEG_QUALITY, int(rng.triangular(25, 85, 96))))
    decoded = cv2.imdecode(stored, cv2.IMREAD_COLOR if zoom == 1 else cv2.IMREAD_REDUCED_COLOR_2)
    return np.asarray(decoded)[top:, left:]


def _colour_turn(hue_deg: float, saturation: float) -> NDArray[Any]:
    """The matrix that turns colours about the grey axis and scales their distance from it."""
    turn, _ = cv2.Rodrigues(np.full(3, math.radians(hue_deg) / math.sqrt(3)))
    grey = np.full((3, 3), 1 / 3)
    return np.asarray(grey + saturation * (turn - grey))
