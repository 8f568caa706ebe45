"""The light that leaves each pixel's leaf, twig or berry, with their fine detail; compiled by Numba."""

import math
from typing import NamedTuple

import numpy as np

from sim.scene.ground import Texture
from sim.scene.raster import NOTHING, Eye, Raster, column, in_view_axes
from sim.scene.shading import illuminated, noise_at, sunlit
from sim.scene.shapes import ACROSS, ALONG, BLUE_BERRY, COLOUR, KIND, LEAF, STEM, Shapes
from sim.scene.vectors import Vector, compiled, cross, dot, mixed, plus, scaled, unit

TO_CAMERA = (0.0, 0.0, -1.0)
RIPE_SKIN = (0.012, 0.016, 0.04)
BLUSH = (0.5, 0.2, 0.24)
LEAF_SPOT = (0.16, 0.07, 0.035)


class Finish(NamedTuple):
    """How one cultivar's surfaces look."""

    leaf_gloss: float
    gloss_tightness: float
    wrinkles: float
    veins: float
    spots: float
    pale_underside: float
    rubbed_bloom: float
    blush: float
    calyx_size: float
    calyx_tint: Vector
    """What an unripe berry's colour is multiplied by in the hollow of its calyx."""
    calyx_scar: float
    berry_gloss: float
    translucency: float
    rim_shade: float


class Daylight(NamedTuple):
    """The light, with its directions in the camera's axes."""

    sun: Eye
    to_sun: Vector
    up: Vector
    sunlight: float
    skylight: float


@compiled
def shade_fruit(
    table: Shapes,
    raster: Raster,
    eye: Eye,
    light: Daylight,
    finish: Finish,
    sun_depth_m: Texture,
    open_to_sun: Texture,
    openness: Texture,
    noise: Texture,
) -> Texture:
    """Linear light, which is 0 where no shape is seen."""
    image = np.zeros((eye.height_px, eye.width_px, 3), np.float32)
    for v in range(eye.height_px):
        row_ray = plus(eye.forward, eye.down, (v + 0.5 - eye.height_px / 2) / eye.focal_px)
        for u in range(eye.width_px):
            row = raster.shape_at[v, u]
            if row == NOTHING:
                continue
            ray = plus(row_ray, eye.right, (u + 0.5 - eye.width_px / 2) / eye.focal_px)
            point = plus(eye.position_m, ray, float(raster.depth_m[v, u]))
            sun = light.sunlight * sunlit(light.sun, sun_depth_m, plus(point, light.sun.forward, 0.005))
            sun *= float(open_to_sun[v, u])
            sky = light.skylight * float(openness[v, u])
            footprint = raster.footprints[row]
            dx, dy = u + 0.5 - footprint[0], v + 0.5 - footprint[1]
            a, b = footprint[2] * dx + footprint[3] * dy, footprint[4] * dx + footprint[5] * dy
            if table[row, KIND] == LEAF:
                colour = _leaf(table, row, a, b, eye, light, finish, sun, sky, noise)
            elif table[row, KIND] == STEM:
                colour = _twig(table, row, a, b, eye, light, sun, sky, noise)
            else:
                colour = _berry(table, row, a, b, eye, light, finish, sun, sky, noise)
            image[v, u, 0], image[v, u, 1], image[v, u, 2] = colour
    return image


@compiled
def _share(value: float) -> float:
    return min(1.0, max(0.0, value))


@compiled
def _highlight(normal: Vector, light: Daylight, tightness: float) -> float:
    return float(max(0.0, dot(normal, unit(plus(light.to_sun, TO_CAMERA, 1.0)))) ** tightness)


@compiled
def _leaf(
    table: Shapes,
    row: int,
    a: float,
    b: float,
    eye: Eye,
    light: Daylight,
    finish: Finish,
    sun: float,
    sky: float,
    noise: Texture,
) -> Vector:
    along = unit(in_view_axes(eye, column(table, row, ALONG)))
    across = unit(in_view_axes(eye, column(table, row, ACROSS)))
    flat = cross(along, across)
    flat = scaled(flat, -1.0 if flat[2] > 0 else 1.0)
    # Each leaf reads its own part of the noise.
    x, y = 37.0 * row + 7 * a, 91.0 * row + 4 * b
    own, side_vein = noise_at(noise, 53.0 * row, 11.0 * row), math.cos(17 * (a - 0.45 * abs(b)) + row)
    curl_across = 0.45 * own * b - math.copysign(0.25, b) + finish.wrinkles * noise_at(noise, x, y)
    curl_along = 0.5 * a + finish.wrinkles * (noise_at(noise, y, x) + 0.2 * side_vein)
    normal = unit(plus(plus(flat, across, curl_across), along, curl_along))

    surface = scaled(column(table, row, COLOUR), 1 + 0.12 * noise_at(noise, 2 * y, 2 * x))
    vein = max(_share(1.5 - 22 * abs(b)), 0.5 * _share(6 * side_vein - 5))
    surface = mixed(surface, (0.3, 0.42, 0.16), finish.veins * vein)
    spot = _share(4 * (noise_at(noise, 3 * x, 3 * y) + finish.spots - 3.2))
    surface, gloss = mixed(surface, LEAF_SPOT, spot), finish.leaf_gloss
    if dot(flat, light.up) < 0:
        surface, gloss = mixed(surface, (0.3, 0.42, 0.27), finish.pale_underside), 0.15 * gloss
    facing = dot(normal, light.to_sun)
    if dot(flat, light.to_sun) < 0:  # light that came through the blade is yellower
        colour = illuminated(
            (1.4 * surface[0], 1.25 * surface[1], 0.3 * surface[2]), 0.6 * abs(facing) * sun, 0.0
        )
        sun = 0.0
    else:
        colour = illuminated(surface, max(0.0, facing) * sun, 0.0)
    colour = plus(colour, illuminated(surface, 0.0, sky * (0.7 + 0.3 * dot(normal, light.up))), 1.0)
    mirrored_sky = _share(dot(plus(scaled(normal, -2 * normal[2]), TO_CAMERA, -1.0), light.up))
    sheen = sun * _highlight(normal, light, finish.gloss_tightness)
    sheen += sky * mirrored_sky * (0.06 + 0.5 * (1 + normal[2]) ** 3)
    return plus(colour, (0.85, 0.95, 1.0), gloss * sheen)


@compiled
def _twig(
    table: Shapes,
    row: int,
    a: float,
    b: float,
    eye: Eye,
    light: Daylight,
    sun: float,
    sky: float,
    noise: Texture,
) -> Vector:
    axis = unit(in_view_axes(eye, column(table, row, ALONG)))
    normal = unit((-axis[1] * b, axis[0] * b, -math.sqrt(max(0.01, 1 - b * b))))
    flakes = noise_at(noise, 29.0 * row + 14 * a, 9 * b) + 0.6 * noise_at(noise, 31.0 * row + 9 * a, 40 * b)
    surface = scaled(column(table, row, COLOUR), math.exp(0.35 * flakes))
    return illuminated(surface, max(0.0, dot(normal, light.to_sun)) * sun, sky * (0.4 - 0.3 * normal[2]))


@compiled
def _berry(
    table: Shapes,
    row: int,
    a: float,
    b: float,
    eye: Eye,
    light: Daylight,
    finish: Finish,
    sun: float,
    sky: float,
    noise: Texture,
) -> Vector:
    normal = (a, b, -math.sqrt(max(0.0, 1 - a * a - b * b)))
    axis = unit(in_view_axes(eye, column(table, row, ALONG)))
    surface, is_ripe = column(table, row, COLOUR), table[row, KIND] == BLUE_BERRY
    patches, towards_calyx = noise_at(noise, 41.0 * row + 9 * a, 17.0 * row + 9 * b), dot(normal, axis)
    gloss = finish.berry_gloss
    if is_ripe:
        # The waxy bloom is palest at the rim, and where it has been rubbed off the skin is black and shiny.
        rubbed = _share(0.7 * (patches + finish.rubbed_bloom))
        surface, gloss = (
            mixed(scaled(surface, 1.15 + 0.3 * normal[2]), RIPE_SKIN, rubbed),
            gloss + 0.4 * rubbed,
        )
    else:
        blush = finish.blush * _share(0.5 * patches + 0.5 * towards_calyx)
        surface = mixed(scaled(surface, 1 + 0.05 * patches), BLUSH, blush)

    # The calyx: five raised lobes round a dark hollow with a paler scar.
    sideways = unit(cross(axis, (0.3, 0.5, 0.8)))
    turn = math.atan2(dot(normal, sideways), dot(normal, cross(axis, sideways)))
    reach = finish.calyx_size * (0.85 if is_ripe else 1.3) * (1 + 0.12 * math.cos(5 * turn))
    out = math.acos(min(1.0, max(-1.0, towards_calyx))) / reach
    if out < 1.3:
        normal = unit(plus(normal, plus(normal, axis, -towards_calyx), 3 * math.sin(7 * (out - 1))))
        if out < 1:
            hollow = (0.25, 0.22, 0.22) if is_ripe else finish.calyx_tint
            dimmed = (surface[0] * hollow[0], surface[1] * hollow[1], surface[2] * hollow[2])
            surface = mixed(dimmed, surface, finish.calyx_scar if out < 0.55 else 0.0)

    # Light soaks a little way into unripe fruit, and leaves bounce green light up at it.
    soak = finish.translucency * (0.4 if is_ripe else 1.0)
    direct = max(0.0, (1 - soak) * dot(normal, light.to_sun) + soak) * sun
    upward = dot(normal, light.up)
    colour = illuminated(surface, direct, sky * (0.45 + 0.3 * upward - 0.3 * normal[2]))
    bounced = (0.6 * surface[0], surface[1], 0.3 * surface[2])
    colour = plus(colour, bounced, 0.1 * light.sunlight * sky / light.skylight * (1 - 0.6 * upward))
    # Its neighbours keep light from a berry's rim, most of all underneath.
    colour = scaled(colour, 1 - finish.rim_shade * (1 + normal[2]) * (0.75 - 0.25 * upward))
    return plus(colour, (1.0, 1.0, 1.0), gloss * sun * _highlight(normal, light, 22.0))
