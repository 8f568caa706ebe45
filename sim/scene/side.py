"""Side views of broad, sprawling bushes that fill the frame, as a person or a low drone takes them."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from edge.vision.camera import Camera
from edge.vision.detections import BUSH_CLASSES
from edge.vision.labels import GROUP_SEPARATOR, start_yolo_folder, write_labelled_image
from sim.scene.dataset import aimed_at, in_parallel
from sim.scene.labels import bush_labels
from sim.scene.look import random_look
from sim.scene.orchard import Layout, Orchard
from sim.scene.plants import UP
from sim.scene.render import render

VIEWS_PER_ORCHARD = 8
VIEW_WIDTH_PX = 480


def write_dataset(out: Path, orchards: int, seed: int = 0, workers: int = 1) -> None:
    """Write `out` as a YOLO folder. Different seeds share no orchard."""
    start_yolo_folder(out, BUSH_CLASSES)
    in_parallel(partial(_write_orchard, out, seed), orchards, workers)


def _sprawling_orchard(rng: np.random.Generator) -> Orchard:
    width_m = rng.uniform(0.9, 1.7)
    layout = Layout(
        rows=int(rng.integers(1, 6)),
        bushes_per_row=12,
        row_spacing_m=rng.uniform(2.6, 3.7),
        bush_spacing_m=width_m * rng.triangular(0.68, 0.9, 1.4),
        row_bearing_deg=rng.uniform(0, 360),
        gap_share=rng.uniform(0, 0.2),
        bush_height_m=width_m * rng.triangular(0.6, 0.85, 1.4),
        bush_width_m=width_m,
        berries_per_bush=rng.uniform(100, 1800) * width_m**2,
        density_spread=rng.uniform(0, 0.4),
        size_spread=rng.triangular(0, 0, 0.3),
    )
    look = replace(
        random_look(rng),
        bare_share=rng.triangular(0, 0.1, 0.45),
        raggedness=rng.uniform(0.15, 0.5),
        shoots_per_m3=float(np.exp(rng.uniform(np.log(80), np.log(330)))),
        mottle=rng.uniform(0.6, 3),
    )
    return Orchard(layout, int(rng.integers(2**40, 2**62)), look)


def _write_orchard(out: Path, seed: int, number: int) -> None:
    rng = np.random.default_rng([seed, number, 3])
    orchard = _sprawling_orchard(rng)
    along, across = np.append(orchard.layout.along_ne, 0), np.append(orchard.layout.across_ne, 0)
    for shot in range(VIEWS_PER_ORCHARD):
        bush = orchard.bushes[rng.integers(len(orchard.bushes))]
        size_m = max(bush.height_m, 1.5 * bush.radius_m)
        distance_m = min(size_m * rng.uniform(1.2, 2.2), orchard.layout.row_spacing_m - bush.radius_m)
        height_m = bush.height_m * rng.triangular(0.6, 1.0, 2.3)
        abeam_m = along * rng.uniform(-0.5, 0.5) * orchard.layout.bush_spacing_m
        position_m = bush.position_ned_m + rng.choice([-1, 1]) * distance_m * across + height_m * UP + abeam_m
        pose = aimed_at(position_m, bush, abeam_m * rng.random(), rng)
        height_px = round(VIEW_WIDTH_PX / rng.choice([4 / 3, 3 / 2]))
        # The lens is as long as makes the bush fill about half to all of the frame's height.
        range_m = float(np.hypot(distance_m, height_m - bush.height_m / 2))
        camera = Camera(VIEW_WIDTH_PX, height_px, height_px * rng.uniform(0.6, 1.1) * range_m / size_m)
        view = render(orchard, pose, camera)
        name = f"side{seed}-{number}{GROUP_SEPARATOR}{shot}"
        write_labelled_image(out, name, view.image, bush_labels(orchard, view, pose, camera))
