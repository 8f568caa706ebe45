"""Stored calibrations and cached counts are trusted while COUNTING_REVISION stays the same."""

import cv2
import numpy as np
import pytest

from edge.photos.blueberry import BLUEBERRY
from edge.photos.counter import LocalCounter
from edge.photos.method import CountSettings, Region
from edge.photos.one_photo import Request
from tests.edge.count.cards import encoded


def shaded_berries(seed, size_px):
    """Balls of all sizes and contrasts on leafy blotches, so that many are near the threshold."""
    rng, (width, height) = np.random.default_rng(seed), size_px
    blotches = rng.integers((10, 40, 10), (110, 170, 90), (height // 40, width // 40, 3)).astype(np.uint8)
    image = cv2.resize(blotches, size_px, interpolation=cv2.INTER_NEAREST)
    for x, y in rng.integers(40, (width - 40, height - 40), (500, 2)).tolist():
        radius, colour = int(rng.integers(5, 14)), np.array([(150, 185, 120), (70, 85, 140)][rng.integers(2)])
        for step in range(radius):
            shade = (colour * (0.45 + 0.75 * step / radius)).tolist()
            cv2.circle(image, (x - step // 3, y - step // 3), radius - step, shade, -1)
        cv2.circle(image, (x + 2, y + 2), radius // 4, (30, 30, 30), 1)
    return encoded(cv2.GaussianBlur(image, (0, 0), 0.8))


def test_counts_have_not_moved_without_a_new_revision():
    """If this fails, write the new figures here, and unless the weights changed, raise COUNTING_REVISION."""
    counter = LocalCounter(CountSettings(BLUEBERRY, backend="onnxruntime"))
    request = Request(Region.CROP, (100, 60, 1500, 1100), check_quality=False)
    count = counter.count(shaded_berries(1, (1600, 1200)), request).count
    assert counter.method().counting_revision == 3
    assert (*count.by_class, count.scale) == pytest.approx((165, 194, 0.665), rel=0.01)
