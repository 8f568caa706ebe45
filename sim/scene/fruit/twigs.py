"""A piece of a bush round the origin: twigs, leaves, and tight clusters of berries at every stage."""

import numpy as np

from edge.vision.camera import Floats
from sim.scene.look import random_colour
from sim.scene.plants import UP, on_curves, units, wood
from sim.scene.shapes import (
    ACROSS,
    ALONG,
    BLUE_BERRY,
    CENTRE,
    COLOUR,
    COLUMNS,
    GREEN_BERRY,
    LEAF,
    Shapes,
    shapes,
)

# A berry's colour under its bloom and its radius, as it ripens from 0 to 1.
STAGES = np.array(
    [
        (0.0, 0.30, 0.48, 0.20, 0.0043),
        (0.3, 0.50, 0.66, 0.40, 0.0054),
        (0.5, 0.68, 0.72, 0.50, 0.0060),
        (0.6, 0.70, 0.52, 0.50, 0.0064),
        (0.68, 0.50, 0.26, 0.38, 0.0068),
        (0.74, 0.20, 0.17, 0.34, 0.0072),
        (0.8, 0.20, 0.29, 0.48, 0.0079),
        (1.0, 0.21, 0.32, 0.49, 0.0086),
    ]
)
RIPE_FROM = 0.73
SEPALS = 5
DRY_SEPAL = (0.6, 0.18, 0.12)
"""What a sepal's colour is multiplied by once it has dried."""
PACKING_STEPS = 14
DEPTH_M = (-0.12, 0.45)
"""From the nearest leaves to the farthest."""


def grow_twigs(width_m: float, view_axes: Floats, rng: np.random.Generator) -> Shapes:
    """Enough to fill a view this wide, whose right, down and forward are the columns of `view_axes`."""
    area_m2 = (width_m + 0.1) ** 2

    def somewhere(count: int, farthest_m: float) -> Floats:
        across_m = rng.uniform(-0.5, 0.5, (count, 2)) * (width_m + 0.1)
        return np.column_stack([across_m, rng.uniform(DEPTH_M[0], farthest_m, count)]) @ view_axes.T

    branches = _curves(somewhere(1 + rng.poisson(area_m2 * rng.uniform(5, 70)), DEPTH_M[1]), 0.35, rng)
    leafiness = np.exp(rng.triangular(np.log(50), np.log(260), np.log(700)))
    shoots = _curves(somewhere(1 + int(area_m2 * leafiness), DEPTH_M[1]), 0.14, rng)
    canes = _curves(somewhere(rng.poisson(area_m2 * rng.uniform(0, 22)), 0.25), 0.7, rng)
    bark = random_colour(rng, (10, 50), (0.15, 0.7), (0.08, 0.6))
    old_bark = random_colour(rng, (15, 50), (0.05, 0.35), (0.25, 0.75))
    twig = random_colour(rng, (0, 85), (0.4, 0.85), (0.15, 0.5))
    parts = [
        wood(canes, 12, (rng.uniform(0.005, 0.014), 0.004), old_bark, rng),
        wood(branches, 8, (rng.uniform(0.002, 0.008), 0.002), bark, rng),
        wood(shoots, 4, (0.0014, 0.0008), twig, rng),
        _leaves(shoots, rng),
    ]
    season, bloom = rng.uniform(0.05, 0.8), rng.lognormal(-0.05, 0.28)
    # With little bloom, unripe fruit is a darker and yellower green.
    unripe_tint = np.array([0.75, 0.8, 0.3]) ** rng.triangular(-0.35, -0.15, 0.8)
    # In some cultivars the fruit swells mostly as it turns blue.
    unripe_size = rng.uniform(0.72, 1.05)
    tints = np.stack([unripe_tint, np.full(3, bloom)])
    for anchor_m in somewhere(rng.poisson(area_m2 * rng.triangular(0, 120, 260)), rng.uniform(-0.05, 0.15)):
        parts.append(
            _cluster(anchor_m, season + rng.normal(0, 0.1), tints, unripe_size, twig, -view_axes[:, 2], rng)
        )
    return np.concatenate([np.empty((0, COLUMNS), np.float32), *parts])


def _curves(middles_m: Floats, length_m: float, rng: np.random.Generator) -> Floats:
    count = len(middles_m)
    halves_m = units(0.5 * UP + rng.normal(0, 0.7, (count, 3))) * length_m * rng.uniform(0.3, 0.7, (count, 1))
    bends_m = middles_m + rng.normal(0, 0.12 * length_m, (count, 3))
    return np.stack([middles_m - halves_m, bends_m, middles_m + halves_m], axis=1)


def _leaves(shoots: Floats, rng: np.random.Generator) -> Shapes:
    shoot = np.repeat(np.arange(len(shoots)), rng.integers(5, 11, len(shoots)))
    count, axis = len(shoot), units(shoots[:, 2] - shoots[:, 0])[shoot]
    pointing = units(0.6 * axis + units(np.cross(axis, rng.normal(size=(count, 3)))))
    # Some shoots have leaves no larger than a berry, which a detector must learn to pass over.
    sizes = (rng.triangular(0.3, 1, 1.2, (len(shoots), 1)))[shoot] * rng.uniform(0.6, 1.15, (count, 1))
    half_lengths_m = rng.uniform(0.02, 0.038) * sizes
    across = units(np.cross(UP + rng.normal(0, 0.7, (count, 3)), pointing))
    across *= half_lengths_m * rng.uniform(0.42, 0.58) * rng.lognormal(0, 0.12, (count, 1))
    young = (rng.random((len(shoots), 1)) ** rng.uniform(3, 12))[shoot]
    colour = random_colour(rng, (85, 130), (0.55, 0.95), (0.09, 0.27)) * (1 + young * (1.6, 0.7, 0.1))
    is_dead = rng.random((count, 1)) < rng.triangular(0, 0, 0.06)
    colour = np.where(is_dead, random_colour(rng, (0, 50), (0.4, 0.85), (0.15, 0.55)), colour)
    colour *= rng.lognormal(0, 0.2, (count, 1)) * rng.lognormal(0, 0.08, (count, 3))
    along = pointing * half_lengths_m
    return shapes(LEAF, on_curves(shoots[shoot], rng.random(count)) + along, along, across, colour)


def _cluster(
    anchor_m: Floats,
    season: float,
    tints: Floats,
    unripe_size: float,
    twig: tuple[float, ...],
    outward: Floats,
    rng: np.random.Generator,
) -> Shapes:
    """`tints` multiplies the colours of unripe and of ripe berries. `outward` is away from the bush."""
    count = int(np.clip(rng.lognormal(1.9, 0.9), 1, 45))
    stage = np.clip(season + rng.normal(0, 0.2, count), 0, 1)
    # Berries pass quickly through pink and purple.
    is_hurried = (np.abs(stage - 0.66) < 0.1) & (rng.random(count) < 0.5)
    stage = np.where(is_hurried, rng.choice([0.45, 0.85], count), stage)
    *colour, radii_m = (np.interp(stage, STAGES[:, 0], column)[:, None] for column in STAGES.T[1:])
    radii_m = radii_m * rng.lognormal(0, 0.08) * rng.lognormal(0, 0.09, (count, 1))
    radii_m *= np.interp(stage, (0.5, RIPE_FROM), (unripe_size, 1))[:, None]
    is_ripe = stage >= RIPE_FROM
    tint = rng.lognormal(0, 0.1, (count, 1)) * rng.lognormal(0, 0.04, (count, 3)) * rng.lognormal(0, 0.04, 3)

    stalk_m = units(rng.normal(size=(1, 3)) - 0.6 * UP)[0] * 0.0035 * count**0.75 * rng.uniform(0.3, 1.3)
    on_stalk_m = rng.uniform(-1, 1, (count, 1)) * stalk_m
    spread_m = rng.normal(0, rng.triangular(0.003, 0.004, 0.014), (count, 3))
    places_m = _pushed_apart(on_stalk_m + spread_m, radii_m[:, 0])
    leaning = rng.uniform(0.1, 1.3) * outward - rng.uniform(0, 0.8) * UP
    calyx = units(0.7 * units(places_m - on_stalk_m) + leaning + rng.normal(0, 0.4, (count, 3)))
    flatness = rng.uniform(0.62, 0.95, (count, 1))
    berries = shapes(
        np.where(is_ripe, BLUE_BERRY, GREEN_BERRY),
        anchor_m + places_m,
        calyx * radii_m * flatness,
        UP * radii_m,
        np.hstack(colour) * tint * tints[is_ripe.astype(int)],
    )
    stalks = anchor_m + np.stack([on_stalk_m - 0.3 * stalk_m, on_stalk_m, places_m], axis=1)
    sepals = _sepals(berries[~is_ripe], rng)
    return np.concatenate([berries, sepals, wood(stalks, 1, (0.0006, 0.0006), twig, rng)])


def _sepals(berries: Shapes, rng: np.random.Generator) -> Shapes:
    """The five points that stand up round each unripe berry's calyx, and break its outline."""
    each = np.repeat(berries, SEPALS, axis=0)
    axes = units(each[:, ALONG : ALONG + 3].astype(float))
    radii_m = np.linalg.norm(each[:, ACROSS : ACROSS + 3], axis=1, keepdims=True)
    turns = 2 * np.pi * np.arange(len(each))[:, None] / SEPALS
    sideways = units(np.cross(axes, (0.3, 0.5, 0.8)))
    spokes = np.cos(turns) * sideways + np.sin(turns) * np.cross(axes, sideways)
    along = units(axes + rng.uniform(-0.3, 0.6) * spokes) * radii_m * rng.uniform(0.15, 0.32)
    tint = np.array(DRY_SEPAL) ** rng.triangular(0, 0, 1)
    centres_m = each[:, CENTRE : CENTRE + 3] + radii_m * (0.85 * axes + 0.55 * spokes)
    across = 0.28 * radii_m * np.cross(axes, spokes)
    return shapes(LEAF, centres_m, along, across, each[:, COLOUR : COLOUR + 3] * tint)


def _pushed_apart(places_m: Floats, radii_m: Floats) -> Floats:
    """Move balls that overlap until they just touch."""
    for _ in range(PACKING_STEPS):
        between_m = places_m[:, None] - places_m
        distances_m = np.linalg.norm(between_m, axis=2) + 1e-9
        overlaps_m = (0.92 * (radii_m[:, None] + radii_m) - distances_m).clip(0)
        places_m = places_m + 0.4 * (between_m * (overlaps_m / distances_m)[..., None]).sum(axis=1)
    return places_m
