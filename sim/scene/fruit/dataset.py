"""A labelled folder of close views of fruit."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from edge.card.find import find_files
from edge.common.errors import InputError
from edge.vision.camera import Camera, Pose, ned_from_camera
from edge.vision.detections import BERRY_CLASSES, Detections
from edge.vision.images import Image
from edge.vision.labels import GROUP_SEPARATOR, start_yolo_folder, write_labelled_image
from sim.scene.dataset import BERRY_DIAMETER_M, in_parallel
from sim.scene.fruit.background import lit_ground, random_ground
from sim.scene.fruit.camera import develop
from sim.scene.fruit.shading import Daylight, Finish, shade_fruit
from sim.scene.fruit.twigs import DEPTH_M, grow_twigs
from sim.scene.ground import Texture, smooth_noise
from sim.scene.labels import berry_labels
from sim.scene.look import random_colour
from sim.scene.plants import UP
from sim.scene.raster import NOTHING, eye_at, rasterise
from sim.scene.relief import blurred, noise
from sim.scene.render import Rendering, sun_at
from sim.scene.shading import openness
from sim.scene.vectors import vector

SIDE_PX = 448
BERRY_PX = (16, 25)
VIEWS_PER_GROUND = 20
DISTANCE_M = 2.0
SHADOW_MAP_PX = 640
BARE_GROUND_CHANCE = 0.05
SHALLOW_FOCUS_CHANCE = 0.25
GROUNDS_KEPT = 3
LEAFY_LIGHT = np.array([0.62, 0.95, 0.72], np.float32)
"""The tint of light that has come through leaves."""
SHELTERS = ((0.012, 0.005, 1.1), (0.1, 0.12, 1.0))


def write_dataset(
    out: Path, count: int, seed: int = 0, workers: int = 1, backgrounds: Path | None = None
) -> None:
    """Write `out` as a YOLO folder. `backgrounds` holds photos with no berries, to show behind."""
    photos = [file.path for file in find_files([backgrounds])[0]] if backgrounds else []
    if backgrounds and not photos:
        raise InputError(f"{backgrounds} holds no photos.")
    start_yolo_folder(out, BERRY_CLASSES)
    write_views = partial(_write_views, out, count, seed, photos)
    in_parallel(write_views, math.ceil(count / VIEWS_PER_GROUND), workers)


def _write_views(out: Path, count: int, seed: int, backgrounds: Sequence[Path], number: int) -> None:
    """Several views share a few grounds, which are slow to make."""
    rng = np.random.default_rng([seed, number, 2])
    grounds = [random_ground(backgrounds, rng) for _ in range(GROUNDS_KEPT)]
    fine_noise = smooth_noise(rng)
    for view in range(min(VIEWS_PER_GROUND, count - number * VIEWS_PER_GROUND)):
        name = f"fruit{seed}-{number}{GROUP_SEPARATOR}{view}"
        write_labelled_image(out, name, *photograph(grounds, fine_noise, rng))


def photograph(
    grounds: Sequence[Texture], fine_noise: Texture, rng: np.random.Generator
) -> tuple[Image, Detections]:
    px_per_m = rng.uniform(*BERRY_PX) / BERRY_DIAMETER_M
    rotation = ned_from_camera(0, rng.triangular(-70, -35, 10), rng.normal(0, 5))
    pose = Pose(0.0, -DISTANCE_M * rotation[:, 2], rotation)
    camera = Camera(SIDE_PX, SIDE_PX, px_per_m * DISTANCE_M)
    eye, light = eye_at(pose, camera), _daylight(pose, rng)
    ground = lit_ground(grounds, SIDE_PX, light, rng)
    if rng.random() < BARE_GROUND_CHANCE:
        return develop(ground, rng), Detections.of([])

    table = grow_twigs(1.15 * SIDE_PX / px_per_m, rotation, rng)
    raster, sun_depth_m = rasterise(table, eye), rasterise(table, light.sun).depth_m
    depth_m = np.minimum(raster.depth_m, DISTANCE_M + DEPTH_M[1])
    inner_shade = np.exp((DISTANCE_M - depth_m).clip(max=0) * rng.uniform(0, 4))
    overhang = _overhang(depth_m, rng)
    open_sky = openness(depth_m, px_per_m, SHELTERS) * inner_shade * (1 - rng.uniform(0.3, 0.8) * overhang)
    near = shade_fruit(
        table, raster, eye, light, _finish(rng), sun_depth_m, 1 - overhang, open_sky, fine_noise
    )
    near *= LEAFY_LIGHT ** (rng.uniform(0, 1.3) * overhang[..., None])
    scene = np.where((raster.shape_at == NOTHING)[..., None], ground, near)
    if rng.random() < SHALLOW_FOCUS_CHANCE:
        out_of_focus = ((depth_m - DISTANCE_M - 0.1) / 0.3).clip(0, 1)[..., None]
        scene += (blurred(scene, rng.uniform(0.8, 4)) - scene) * out_of_focus

    image = develop(scene, rng)
    return image, berry_labels(
        Rendering(image, table, np.zeros(len(table), int), raster.shape_at), pose, camera
    )


def _daylight(pose: Pose, rng: np.random.Generator) -> Daylight:
    # The sun is more often behind the camera than in front of it.
    sun = sun_at(np.zeros(3), rng.normal(180, 80), rng.uniform(25, 85), SHADOW_MAP_PX, SHADOW_MAP_PX / 0.75)
    is_overcast = rng.random() < 0.3
    return Daylight(
        sun,
        vector(-np.array(sun.forward) @ pose.ned_from_camera),
        vector(UP @ pose.ned_from_camera),
        rng.uniform(0, 0.5) if is_overcast else rng.uniform(1.4, 2.4),
        rng.uniform(1.0, 1.5) if is_overcast else rng.uniform(0.4, 1.0),
    )


def _finish(rng: np.random.Generator) -> Finish:
    return Finish(
        leaf_gloss=rng.triangular(0.03, 0.2, 0.8),
        gloss_tightness=rng.uniform(10, 60),
        wrinkles=rng.uniform(0.08, 0.3),
        veins=rng.uniform(0.1, 0.7),
        spots=rng.triangular(0, 0, 1.8),
        pale_underside=rng.uniform(0.1, 0.8),
        rubbed_bloom=rng.triangular(-2.5, -1.5, 2),
        blush=rng.triangular(0, 0, 1),
        calyx_size=rng.uniform(0.36, 0.58),
        calyx_tint=vector(random_colour(rng, (0, 60), (0.0, 0.75), (0.05, 0.45))),
        calyx_scar=rng.triangular(0, 0.05, 0.7),
        berry_gloss=rng.triangular(0.01, 0.03, 0.4),
        translucency=rng.uniform(0.08, 0.38),
        rim_shade=rng.uniform(0.05, 0.95),
    )


def _overhang(depth_m: Texture, rng: np.random.Generator) -> Texture:
    """How much the rest of the bush, out of view, shades each pixel. It shades more of what lies deeper."""
    cover = noise(rng, depth_m.shape, 130) + 0.35 * noise(rng, depth_m.shape, 22) + rng.normal(-0.85, 0.7)
    return np.asarray((2.5 * (cover + 4 * (depth_m - DISTANCE_M))).clip(0, 1), np.float32)
