"""The foliage mask, on rendered and real bushes."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from edge.photos.blueberry import BLUEBERRY
from edge.photos.counter import LocalCounter
from edge.photos.foliage import find_foliage
from edge.photos.method import CountSettings
from edge.photos.one_photo import Request
from edge.vision.camera import Camera, Pose, ned_from_camera
from edge.vision.detections import Detections
from sim.scene.labels import berry_labels
from sim.scene.look import Look, Surface
from sim.scene.orchard import Layout, Orchard
from sim.scene.render import bush_box, render
from tests.scenes import as_photo

CAMERA = Camera(1200, 1200, 2000)


@cache
def bush(**changes):
    orchard = Orchard(Layout(1, 3, gap_share=0), 78, replace(Look(), **changes))
    pose = Pose(0.0, orchard.bushes[1].position_ned_m + np.array([0, -2, -3.5]), ned_from_camera(90, -54))
    view, box = render(orchard, pose, CAMERA), bush_box(orchard, 1, pose, CAMERA)
    return view.image, box, berry_labels(view, pose, CAMERA).centred_in(box)


def depth(gains=1.0, **changes):
    image, box, berries = bush(**changes)
    return find_foliage(as_photo((image * gains).clip(0, 255).astype(np.uint8)), box, berries).canopy.depth


def test_depth_follows_density_and_not_light_ground_or_white_balance():
    usual, sand = depth(), Surface("soil", (0.5, 0.42, 0.3))
    assert depth(shoots_per_m3=70.0) < 0.8 * usual and depth(shoots_per_m3=380.0) > 1.05 * usual
    unchanged = [
        depth(0.6),
        depth((1.15, 1, 0.8)),
        depth(sunlight=0.2, skylight=1.5),
        depth(bed=sand, track=sand, grass_cover=0.0),
    ]
    assert unchanged == pytest.approx([usual] * 4, rel=0.1)


def test_a_bush_with_no_fruit_still_has_a_depth():
    image, box, _ = bush()
    canopy = find_foliage(as_photo(image), box, Detections.of([])).canopy
    assert canopy.area is None and canopy.depth == pytest.approx(depth(), rel=0.1)


@pytest.mark.parametrize("box", [(0, 0, 8, 8), (0, 0, 1200, 9), (1191.5, 0, 1200, 1200), (0, 0, 1200, 1200)])
@pytest.mark.parametrize("level", [0, 255])
def test_any_box_of_a_blank_picture_gives_numbers_or_nothing(box, level):
    canopy = find_foliage(as_photo(np.full((1200, 1200, 3), level, np.uint8)), box, Detections.of([])).canopy
    assert canopy is None or canopy.depth > 0


def test_berries_of_the_row_behind_are_not_counted(shared):
    photo = (shared / "data/drone-photos/MAX_0065.jpg").read_bytes()
    counted = LocalCounter(CountSettings(BLUEBERRY)).count(photo, Request(box_px=(1368, 350, 3676, 3030)))
    bush_behind = (1368, 350, 2000, 1100)
    assert 18 <= len(counted.berries_behind) == len(counted.berries_behind.centred_in(bush_behind))
    assert len(counted.berries.centred_in(bush_behind)) <= 2
    assert sum(counted.count.by_class) == len(counted.berries) > 700
