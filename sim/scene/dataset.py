"""Labelled training folders, rendered from many different orchards."""

import math
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from edge.vision.camera import Camera, Floats, Pose, ned_from_camera
from edge.vision.detections import BERRY_CLASSES, BUSH_CLASSES
from edge.vision.labels import GROUP_SEPARATOR, start_yolo_folder, write_labelled_image
from sim.scene.labels import berry_labels, bush_labels
from sim.scene.look import random_look
from sim.scene.orchard import Layout, Orchard, Plant
from sim.scene.plants import UP
from sim.scene.render import render

BUSH_VIEWS_PER_ORCHARD = 20
BERRY_VIEWS_PER_ORCHARD = 3
BUSH_VIEW_WIDTH_PX = 576
BERRY_VIEW_PX = 448
BERRY_DIAMETER_M = 0.013

Result = TypeVar("Result")


def write_dataset(out: Path, orchards: int, seed: int = 0, workers: int = 1) -> None:
    """Write the YOLO folders `out`/bush and `out`/berry. Different seeds share no orchard."""
    start_yolo_folder(out / "bush", BUSH_CLASSES)
    start_yolo_folder(out / "berry", BERRY_CLASSES)
    in_parallel(partial(_write_orchard, out, seed), orchards, workers)


def in_parallel(write_one: Callable[[int], Result], count: int, workers: int) -> list[Result]:
    if min(workers, count) == 1:
        return [write_one(number) for number in range(count)]
    with ProcessPoolExecutor(min(workers, count), get_context("spawn"), cv2.setNumThreads, (1,)) as pool:
        return list(pool.map(write_one, range(count)))


def random_orchard(rng: np.random.Generator) -> Orchard:
    """From young plants with bare ground between them to a hedgerow."""
    spacing_m = rng.uniform(0.85, 1.6)
    width_m = min(1.8, spacing_m * rng.triangular(0.35, 1.05, 1.35))
    layout = Layout(
        rows=int(rng.integers(3, 9)),
        bushes_per_row=int(rng.integers(12, 22)),
        row_spacing_m=rng.uniform(2.5, 3.7),
        bush_spacing_m=spacing_m,
        row_bearing_deg=rng.uniform(0, 360),
        gap_share=rng.uniform(0, 0.18),
        bush_height_m=min(2.1, width_m * rng.uniform(0.8, 1.55)),
        bush_width_m=width_m,
        berries_per_bush=rng.uniform(200, 3000) * width_m**2,
    )
    return Orchard(layout, int(rng.integers(2**40, 2**62)), random_look(rng))


def _write_orchard(out: Path, seed: int, number: int) -> None:
    rng = np.random.default_rng([seed, number])
    orchard = random_orchard(rng)
    group = f"orchard{seed}-{number}{GROUP_SEPARATOR}"
    for shot in range(BUSH_VIEWS_PER_ORCHARD):
        kind = str(rng.choice(["above", "slanted", "side"], p=[0.3, 0.25, 0.45]))
        aspect = rng.choice([4 / 3, 3 / 2, 16 / 9, 3 / 4], p=[0.5, 0.38, 0.07, 0.05])
        width_px = round(BUSH_VIEW_WIDTH_PX * min(1.0, aspect))
        camera = Camera(width_px, round(width_px / aspect), BUSH_VIEW_WIDTH_PX * rng.uniform(0.65, 1.15))
        pose = _pose_above(orchard, rng) if kind == "above" else _pose_beside(orchard, kind == "side", rng)
        view = render(orchard, pose, camera)
        labels = bush_labels(orchard, view, pose, camera)
        write_labelled_image(out / "bush", f"{group}{kind}{shot}", view.image, labels)
    for shot in range(BERRY_VIEWS_PER_ORCHARD):
        pose = _pose_beside(orchard, rng.random() < 0.5, rng)
        nearest_m = np.linalg.norm(orchard.feet_ned_m + UP - pose.position_ned_m, axis=1).min()
        camera = Camera(BERRY_VIEW_PX, BERRY_VIEW_PX, rng.uniform(12, 18) * nearest_m / BERRY_DIAMETER_M)
        view = render(orchard, pose, camera)
        write_labelled_image(out / "berry", f"{group}{shot}", view.image, berry_labels(view, pose, camera))


def _pose_above(orchard: Orchard, rng: np.random.Generator) -> Pose:
    # Sometimes past the field's edge, where there is nothing to find.
    along_m, across_m = rng.uniform(-1.2, 1.2, 2) * (
        orchard.layout.half_length_m,
        orchard.layout.half_width_m,
    )
    height_m = orchard.heights_m.max() + rng.triangular(1.2, 4, 9)
    position_m = np.append(along_m * orchard.layout.along_ne + across_m * orchard.layout.across_ne, -height_m)
    square_to_rows_deg = orchard.layout.row_bearing_deg + rng.choice([90, 270]) + rng.normal(0, 5)
    yaw_deg = square_to_rows_deg if rng.random() < 0.6 else rng.uniform(0, 360)
    return Pose(0.0, position_m, ned_from_camera(yaw_deg, rng.normal(-88, 4), rng.normal(0, 2)))


def _pose_beside(orchard: Orchard, low: bool, rng: np.random.Generator) -> Pose:
    bush = orchard.bushes[rng.integers(len(orchard.bushes))]
    size_m = max(bush.height_m, 2 * bush.radius_m)
    if low:
        height_m, distance_m = bush.height_m * rng.uniform(0.6, 1.9), size_m * rng.uniform(1.1, 2.3)
        # Stay in the alley, short of the next row.
        distance_m = min(distance_m, orchard.layout.row_spacing_m - 0.5 * orchard.layout.bush_width_m)
    else:
        height_m, distance_m = bush.height_m + rng.uniform(1.0, 3.5), rng.uniform(0.4, 3.2)
    side = np.append(orchard.layout.across_ne, 0) * rng.choice([-1, 1])
    along = np.append(orchard.layout.along_ne, 0)
    abeam_m = along * rng.uniform(-0.6, 0.6) * orchard.layout.bush_spacing_m
    position_m = bush.position_ned_m + distance_m * side + height_m * UP + abeam_m
    return aimed_at(position_m, bush, abeam_m + along * rng.normal(0, 0.13 * distance_m), rng)


def aimed_at(position_m: Floats, bush: Plant, aside_m: Floats, rng: np.random.Generator) -> Pose:
    north, east, down = (
        bush.position_ned_m + aside_m + bush.height_m * rng.normal(0.48, 0.1) * UP - position_m
    )
    yaw_deg, pitch_deg = (
        math.degrees(math.atan2(east, north)),
        -math.degrees(math.atan2(down, math.hypot(north, east))),
    )
    return Pose(0.0, position_m, ned_from_camera(yaw_deg, pitch_deg, rng.normal(0, 2)))
