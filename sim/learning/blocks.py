"""Side views of a rendered block's bushes, kept on disk with their truth, as each takes over a second."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy as np
import simplejpeg
from numpy.typing import NDArray

from edge.common.files import fingerprint
from edge.field.model import CameraSettings, FlightSettings
from edge.vision.camera import Pose, ned_from_camera
from edge.vision.detections import Box, Detections
from sim.scene.labels import berry_labels
from sim.scene.look import random_look
from sim.scene.orchard import TALLEST_SHARE, Layout, Orchard, Plant
from sim.scene.raster import NOTHING
from sim.scene.render import bush_box, render

CAMERA = CameraSettings().still
OWNER_STEP_PX = 4
"""The truth is kept for every fourth pixel each way."""
CLEARANCE_M = 1.7
PLACING_SD_M = 0.12
"""How far the drone is from where it meant to be."""


class Owner(IntEnum):
    """What a pixel shows."""

    GROUND = 0
    THIS_BUSH = 1
    NEIGHBOUR = 2
    OTHER_ROW = 3


@dataclass(frozen=True)
class RenderedBlock:
    """How to grow and photograph one block. The defaults are the simulator's, at 40 % spread in density."""

    seed: int
    bushes: int
    density: float = 1.0
    density_spread: float = 0.4
    sides: int = 1
    along_m: tuple[float, ...] = (0.0,)
    """Where the views of one side are taken from, along the row."""
    varied: bool = False
    """Whether the light, cultivar, ground, size of bush and view angle are drawn at random too."""
    look_changes: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `Look`, to see the same bushes in another light or on other ground."""


USUAL_TO_LEARN_FROM = tuple(
    RenderedBlock(100 + number, 20, density, sides=2, along_m=(0.0, -0.6, 0.6) if density == 1 else (0.0,))
    for number, density in enumerate((1.0, 0.65, 1.5, 0.8, 1.25, 1.0))
)
VARIED_TO_LEARN_FROM = tuple(
    RenderedBlock(200 + number, 8, density_spread=0.5, varied=True) for number in range(30)
)
"""Seeds from 9000 up are kept for judging."""
DEFAULT_FOLDER = Path("out/rendered-blocks")


@dataclass(frozen=True)
class RenderedView:
    """One photo and its truth."""

    path: Path
    orchard: Orchard
    bush: Plant
    is_first_side: bool
    along_m: float
    box_px: Box
    showing: Detections
    """The berries that a labeller would mark, on any bush."""
    owners: NDArray[np.uint8]


def views_of(block: RenderedBlock, folder: Path) -> Iterator[RenderedView]:
    """Those that are not yet in the block's own folder inside `folder` are rendered."""
    rng = np.random.default_rng([block.seed, 16])
    orchard, distance_m = _grown(block, rng)
    orchard.look = replace(orchard.look, **block.look_changes)
    card = card_of(block, folder)
    card.mkdir(parents=True, exist_ok=True)
    for index in rng.permutation(len(orchard.bushes))[: block.bushes].tolist():
        bush, first_side = orchard.bushes[index], 1 if index % 2 else -1
        places = [(first_side, along_m) for along_m in block.along_m] + [(-first_side, 0.0)] * (
            block.sides - 1
        )
        for side, along_m in places:
            name = f"{index}{'e' if side < 0 else 'w'}{round(100 * along_m):+}"
            photo, truth = card / f"{name}.jpg", card.parent / f"{name}.npz"
            if not truth.exists():
                _render(orchard, bush, _pose(orchard, bush, side, along_m, distance_m), photo, truth)
            with np.load(truth) as stored:
                x1, y1, x2, y2 = np.clip(
                    stored["box_px"], 0, [CAMERA.width_px, CAMERA.height_px] * 2
                ).tolist()
                showing = Detections.of(stored["berries_px"], class_ids=stored["classes"])
                owners = stored["owners"]
            yield RenderedView(
                photo, orchard, bush, side == first_side, along_m, (x1, y1, x2, y2), showing, owners
            )


def card_of(block: RenderedBlock, folder: Path) -> Path:
    changed = f"-{fingerprint(block.look_changes)[:8]}" if block.look_changes else ""
    return folder / f"{block.seed}{changed}" / "card"


def _grown(block: RenderedBlock, rng: np.random.Generator) -> tuple[Orchard, float]:
    """The orchard, and how far to the side of a bush the camera is."""
    layout = Layout(20, 60, density=block.density, density_spread=block.density_spread)
    if not block.varied:
        return Orchard(layout, block.seed), FlightSettings().distance_m
    look, distance_m = random_look(rng), rng.uniform(1.8, 3.6)
    height_m, width_m = rng.uniform(1.1, 1.7), rng.uniform(0.9, 1.3)
    berries = 1600 * height_m * width_m
    layout = replace(layout, bush_height_m=height_m, bush_width_m=width_m, berries_per_bush=berries)
    return Orchard(layout, block.seed, look), distance_m


def _pose(orchard: Orchard, bush: Plant, side: int, along_m: float, distance_m: float) -> Pose:
    """Aimed at the middle of an average bush. The rows run north, and side 1 is the west."""
    height_m = orchard.layout.bush_height_m
    above_m = TALLEST_SHARE * height_m + CLEARANCE_M
    off_m = np.random.default_rng([orchard.seed, 17, bush.index, side + 1]).normal(0, PLACING_SD_M, 3)
    pitch_deg = -math.degrees(math.atan2(above_m - height_m / 2, distance_m))
    position_m = bush.position_ned_m + off_m + (along_m, -side * distance_m, -above_m)
    return Pose(0.0, position_m, ned_from_camera(90 * side, pitch_deg))


def _render(orchard: Orchard, bush: Plant, pose: Pose, photo: Path, truth: Path) -> None:
    view = render(orchard, pose, CAMERA)
    of_plant = [Owner.NEIGHBOUR if each.row == bush.row else Owner.OTHER_ROW for each in orchard.bushes]
    of_plant[bush.index] = Owner.THIS_BUSH
    shape_at = view.shape_at[::OWNER_STEP_PX, ::OWNER_STEP_PX]
    plant_at = np.where(shape_at == NOTHING, -1, view.bush_of_shape[shape_at])
    showing = berry_labels(view, pose, CAMERA)
    photo.write_bytes(simplejpeg.encode_jpeg(view.image, 92, colorsubsampling="420"))
    np.savez_compressed(
        truth,
        owners=np.array([*of_plant, Owner.GROUND], np.uint8)[plant_at],
        box_px=np.array(bush_box(orchard, bush.index, pose, CAMERA)),
        berries_px=showing.boxes_px,
        classes=showing.class_ids,
    )
