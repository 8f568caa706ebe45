"""Whether a block's heights, distances and camera are safe to fly and sharp enough to count."""

import math

from edge.common.errors import InputError
from edge.field.geometry import MAX_SMEAR_M, SLOWEST_PASS_M_S, STILL_INTERVALS_S, Geometry
from mission.plan.airspace import MARGIN_M

MIN_CLEARANCE_M = 1.5
MIN_BERRY_PX = 10
FIXED_PITCHES_DEG = (-70, -30)


def check_geometry(geometry: Geometry, flown_by_pilot: bool) -> None:
    if fault := _unsafe(geometry, flown_by_pilot) or _unusable(geometry):
        raise InputError(f'block "{geometry.block.name}": {fault}')


def _unsafe(geometry: Geometry, flown_by_pilot: bool) -> str | None:
    flight = geometry.field.flight
    if flight.clearance_m < MIN_CLEARANCE_M:
        return (
            f"a clearance of {flight.clearance_m:.2f} m is less than wind and height drift can use up; "
            f'set clearance to "{MIN_CLEARANCE_M} m" or more.'
        )
    if flown_by_pilot:
        return None
    if geometry.block.canopy_height_guessed:
        return (
            "it has no canopy_height, and the drone flies just above that; measure the tallest canes, posts "
            'and wires and add a line such as canopy_height = "6 ft", or plan with --manual.'
        )
    if flight.height_m < (least_m := geometry.photo_height_m + 1):
        return (
            f"a height of {flight.height_m:.1f} m is too near the {geometry.block.canopy_height_m:.1f} m "
            f'canopy for transit; set height to "{math.ceil(least_m)} m" or more.'
        )
    if flight.fence_margin_m < (least_m := geometry.reach_m + MARGIN_M):
        return (
            f"a fence_margin of {flight.fence_margin_m:.1f} m leaves no room beside the outer rows; "
            f'set it to "{math.ceil(least_m)} m" or more.'
        )
    return None


def _unusable(geometry: Geometry) -> str | None:
    camera, block = geometry.field.camera, geometry.block
    steepest, flattest = FIXED_PITCHES_DEG
    if camera.mount == "fixed" and not steepest <= camera.fixed_pitch_deg <= flattest:
        return f"a fixed camera must see the side of a bush; mount it at {flattest} to {steepest} deg."
    if round(geometry.berry_px) < MIN_BERRY_PX:
        return (
            f"berries would be {geometry.berry_px:.1f} px across from {geometry.range_m:.1f} m, and counting "
            f"needs {MIN_BERRY_PX}; fly closer, or use a lens with a focal_px of "
            f"{math.ceil(camera.focal_px * MIN_BERRY_PX / geometry.berry_px)} or more."
        )
    # The bush is taken as an ellipsoid as tall as the canopy and as wide as its spacing, at most.
    width_m = min(geometry.spacing_m, block.canopy_height_m)
    seen_height_m = (
        math.hypot(block.canopy_height_m * geometry.distance_m, width_m * geometry.drop_m) / geometry.range_m
    )
    frame_m = geometry.range_m / camera.focal_px
    if seen_height_m > frame_m * camera.height_px or geometry.spacing_m > frame_m * camera.width_px:
        return (
            f"a whole bush does not fit in a photo from {geometry.range_m:.1f} m; "
            "raise distance or clearance, or use a wider lens."
        )
    if MAX_SMEAR_M / camera.exposure_s < SLOWEST_PASS_M_S / 0.75:
        return f'an exposure of {camera.exposure_s * 1000:g} ms blurs berries; set it to "2 ms" or less.'
    least_s = STILL_INTERVALS_S["trigger"]
    if camera.stills == "trigger" and (camera.still_interval_s or least_s) < least_s:
        return (
            "a triggered camera's photos are matched by their times, which can't tell such quick ones apart; "
            f'set still_interval to "{least_s} s" or more.'
        )
    return None
