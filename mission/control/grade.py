"""How steeply a row climbs, from the rangefinder's readings on the way over it."""

from collections.abc import Sequence

import numpy as np

from mission.control.ground import Reading
from mission.places import Place
from mission.plan.transit import PLANTED_SLOPE

WITHIN_M = 9.0
LEAST_APART_M = 2.0
"""Nearer readings may be of one bush, whose top says nothing of the slope."""
AGREES_M = 0.15
LEAST_PAIRS = 10
LEVEL = 0.04
"""A gentler slope does no harm, and is within the measurement's error."""
TRIED = np.linspace(-PLANTED_SLOPE, PLANTED_SLOPE, 71)


def grade_at(place: Place, along: complex, readings: Sequence[Reading]) -> complex:
    """The rise for each metre along the row, as a vector that points uphill.

    Readings are of canopy and ground by turns, so a fitted line would take a long gap for a slope. This is
    the slope that brings the most pairs of them level with each other.
    """
    near = [each for each in readings if abs(each.place - place) < WITHIN_M]
    along_m = np.array([(each.place / along).real for each in near])
    surfaces_m = np.array([each.surface_m for each in near])
    runs_m, rises_m = along_m[:, None] - along_m, surfaces_m[:, None] - surfaces_m
    apart = runs_m > LEAST_APART_M
    if apart.sum() < LEAST_PAIRS:
        return 0j
    misfits_m = rises_m[apart] - TRIED[:, None] * runs_m[apart]
    grade = float(TRIED[np.exp(-((misfits_m / AGREES_M) ** 2)).sum(axis=1).argmax()])
    return grade * along if abs(grade) > LEVEL else 0j
