"""Where to fly across a block's rows, to measure them before its first sample."""

import numpy as np
import shapely

from mission.places import Place
from mission.plan.airspace import MARGIN_M, Airspace
from mission.plan.sites import Site

PASSES = 4
"""The most that are flown at one sample."""
LENGTH_ROWS = 1.8
"""How far across a pass goes, in row spacings."""
SWATH_M = 4.5
"""About the width of what the camera sees."""
ALONG_M = np.arange(-10.0, 10.1, 1.25)
ACROSS_LENGTHS = np.linspace(-1, 1, 9)
DETOUR_PER_M = 0.015
"""The share of a pass's view that may fall outside the block, to save a metre of flying."""


def scan_line(site: Site, airspace: Airspace, number: int) -> tuple[Place, Place]:
    """The ends of a pass, counted from 0. Each shows as much of the block as it can that the others did not.

    A pass is diagonal, which keeps each row in view for longer and suits rows that run the other way.
    The first ends near the sample. They alternate, so that the errors from GPS drift and bearing cancel.
    """
    geometry, entry = site.geometry, site.entry_point / site.geometry.along
    half_m = LENGTH_ROWS * geometry.block.row_spacing_m / 2
    centres = (entry + ALONG_M[:, None] + 2j * half_m * ACROSS_LENGTHS).ravel()
    nearby = shapely.Point(site.entry_point.real, site.entry_point.imag).buffer(
        ALONG_M.max() + 6 * half_m + SWATH_M
    )
    room = airspace.flyable.difference(
        airspace.no_fly.buffer(MARGIN_M + geometry.standoff_m(geometry.field.flight.height_m))
    )
    unseen, room = geometry.to_rows(shapely.intersection([geometry.shape, room], nearby))
    for turn in range(number + 1):
        # Each pass slants the other way from the last, and runs back across the rows.
        way = (1 + 1j) if turn % 2 == 0 else (1 - 1j)
        ends = centres[:, None] + np.array([-way, way]) * half_m
        lines = shapely.linestrings(ends.real, ends.imag)
        allowed = shapely.covers(room, lines)
        if not allowed.any():
            return site.entry_point, site.entry_point
        swaths = shapely.buffer(lines, SWATH_M / 2, cap_style="flat")
        shown = shapely.area(shapely.intersection(swaths, unseen)) / shapely.area(swaths)
        best = int(
            np.where(allowed, shown - DETOUR_PER_M * np.abs(ends - entry).min(axis=1), -np.inf).argmax()
        )
        unseen = unseen.difference(swaths[best])
        if not turn:
            backwards = abs(ends[best, 0] - entry) < abs(ends[best, 1] - entry)
    first, second = (ends[best] * geometry.along).tolist()
    return (second, first) if backwards else (first, second)
