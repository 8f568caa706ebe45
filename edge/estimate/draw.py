"""Drawing the bushes to pick: one from each of several strata that hold equal shares of the crop.

A bush's chance is in step with its weight in the survey times its size for picking, since a prediction
misses by more berries on a heavier bush. The picks' weights undo that.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.common.files import fingerprint
from edge.estimate.selection import Floats

MOSTLY = 0.8
SIZE_OF_NO_LOAD = 0.25
"""Against the mean load. A bush that shows nothing may yet hold fruit, so it must have a chance."""
TILTS = np.linspace(0, 1, 41)


def pick_sizes(loads: Floats, mean_load: float) -> Floats:
    return loads / (mean_load or 1) + SIZE_OF_NO_LOAD


def find_tilt(picked_sizes: Floats, sizes: Floats, weights: Floats) -> float:
    """The power of their sizes that the picks' chances follow: 1 for our draw, and 0 for a plain random one.

    It is read from the picks, as the one that makes them typical of the survey, so that a sheet need not say
    how its bushes were chosen.
    """
    tilted, logs = picked_sizes ** -TILTS[:, None], np.log(picked_sizes)
    misses = tilted @ logs / tilted.sum(axis=1) - np.average(np.log(sizes), weights=weights)
    return float(TILTS[np.abs(misses).round(9).argmin()])


@dataclass(frozen=True)
class Candidate:
    """A bush that could be picked."""

    name: str
    """It seeds the bush's own random numbers, so a change to another bush seldom moves the draw."""
    weight: float
    """In step with its chance."""
    load: float
    depth: float
    side: str
    """The side of the row that it was seen from, if only one."""
    is_picked: bool = False


def draw(candidates: Sequence[Candidate], count: int, least_strata: int) -> list[Candidate]:
    """Strata that hold a picked bush are passed over, so a half-done list keeps its other bushes."""
    free = [each for each in candidates if not each.is_picked]
    if count >= len(free) or not count:
        return free[:count]
    strata = min(max(least_strata, count + len(candidates) - len(free)), len(candidates))
    ordered = _in_strata_order(candidates, strata)
    shares = _shares_in_strata(ordered, strata)
    is_picked = np.array([each.is_picked for each in ordered])
    empty = np.setdiff1d(range(strata), shares[is_picked].argmax(axis=1))
    start = _uniform(min(each.name for each in ordered), "strata")
    drawn: list[Candidate] = []
    for stratum in empty[((np.arange(count) + start) * len(empty) / count).astype(int)].tolist():
        # The first of several exponential clocks rings with a chance in step with its rate.
        rates = shares[:, stratum] + 1e-9
        waits = {
            each: -math.log(_uniform(each.name, stratum)) / rate
            for each, rate in zip(ordered, rates.tolist(), strict=True)
            if not each.is_picked and each not in drawn
        }
        drawn.append(min(waits, key=waits.__getitem__))
    return drawn


def _in_strata_order(candidates: Sequence[Candidate], strata: int) -> list[Candidate]:
    """By side and then load. If most share a side, each pair of strata is cut by canopy instead."""
    by_load = sorted(candidates, key=lambda each: (each.side, each.load, each.name))
    if max(Counter(each.side for each in candidates).values()) < MOSTLY * len(candidates):
        return by_load
    pairs = dict(zip(by_load, _shares_in_strata(by_load, strata).argmax(axis=1) // 2, strict=True))
    return sorted(by_load, key=lambda each: (pairs[each], each.depth))


def _shares_in_strata(ordered: Sequence[Candidate], strata: int) -> Floats:
    """How much of each stratum each bush fills. One that lies on a boundary is in both."""
    ends = np.cumsum([0, *(each.weight for each in ordered)])
    return np.asarray(np.diff((ends[:, None] * strata / ends[-1] - np.arange(strata)).clip(0, 1), axis=0))


def _uniform(*seed: object) -> float:
    return (int(fingerprint(*seed)[:12], 16) + 0.5) / 16**12
