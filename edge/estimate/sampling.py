"""Means over a block from a stratified sample of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from edge.estimate.canopy import Canopy
from edge.estimate.pvr import Pvr
from edge.estimate.selection import Floats
from edge.estimate.uncertain import Error, Estimate, Source


@dataclass(frozen=True)
class SampledBush:
    """The berries seen on one bush, as the mean of its views, and its weight in the sample."""

    berries: float
    ripe: float
    weight: float = 1.0
    """In inverse proportion to its chance of being chosen by its visit."""
    picked: bool = False
    """Whether it is one of the bushes behind the PVR."""
    canopy: Canopy | None = None
    sides: int = 1
    """How many sides of the row it was seen from."""
    places: float = 1.0
    """The planting places in a length of hedge, whose berries are given for one."""
    name: str = ""


@dataclass(frozen=True)
class Visit:
    """One point or row pass, with what was found there: it may be no bush at all."""

    bushes: Sequence[SampledBush]
    weight: float = 1.0
    """The area that it stands for; for a pass, per planting place along it."""
    cell: tuple[int, int] = (0, 0)
    """Its stratum. Visits that follow no plan share one."""
    places: float = 0.0
    living: float = 0.0


def catchment_m2(neighbours_m: Sequence[float], row_spacing_m: float) -> float:
    """The ground that is nearer a bush than any other, given how far its two neighbours in the row are.

    A random point picks a bush in proportion to this. Along a gap it narrows as the next rows take over.
    """
    reaches_m = [min(distance_m / 2, row_spacing_m) for distance_m in neighbours_m]
    return sum(row_spacing_m * reach_m - reach_m**3 / (3 * row_spacing_m) for reach_m in reaches_m)


def bushes_and_weights(visits: Sequence[Visit]) -> tuple[list[SampledBush], Floats]:
    bushes = [bush for visit in visits for bush in visit.bushes]
    return bushes, np.array([visit.weight * bush.weight for visit in visits for bush in visit.bushes])


def mean_seen(visits: Sequence[Visit], source: str = "") -> Estimate:
    """Berries detected in one side view of the block's mean living bush."""
    berries = [sum(bush.weight * bush.berries for bush in visit.bushes) for visit in visits]
    bushes = [sum(bush.weight for bush in visit.bushes) for visit in visits]
    return _ratio(visits, berries, bushes, ("sampling", source))


def berries_per_bush(visits: Sequence[Visit], pvr: Pvr, source: str = "") -> Estimate:
    """The PVR times the mean seen, with the variance of two-phase sampling."""
    seen = mean_seen(visits, source)
    # A picked bush that shows more than its share raises the mean and lowers the PVR: the two partly cancel.
    weights = [(visit.weight * bush.weight, bush.picked) for visit in visits for bush in visit.bushes]
    picked_share = sum(weight for weight, picked in weights if picked) / sum(weight for weight, _ in weights)
    shared = 2 * picked_share * pvr.covariance * seen.value**2
    errors = {
        key: Error(math.sqrt(max(error.sd**2 + shared, 0)), error.degrees_of_freedom)
        for key, error in seen.errors.items()
    }
    return Estimate(seen.value, errors, seen.unmeasured) * pvr.ratio


def ripe_share(visits: Sequence[Visit], source: str = "") -> Estimate:
    """The share of the berries seen that look ripe."""
    ripe = [sum(bush.weight * bush.ripe for bush in visit.bushes) for visit in visits]
    berries = [sum(bush.weight * bush.berries for bush in visit.bushes) for visit in visits]
    return _ratio(visits, ripe, berries, ("sampling", f"{source} ripe"))


def stand_share(visits: Sequence[Visit], source: str = "") -> Estimate | None:
    """The share of planting places that hold a plant; None if none were counted."""
    counted = [visit for visit in visits if visit.places]
    if not counted:
        return None
    living, places = [visit.living for visit in counted], [visit.places for visit in counted]
    return _ratio(counted, living, places, ("stand", source))


def _ratio(visits: Sequence[Visit], tops: list[float], bottoms: list[float], source: Source) -> Estimate:
    """The combined ratio estimator, with its linearised variance."""
    # A visit that found nothing says nothing of the ratio, so it must not narrow the interval.
    found = [index for index, bottom in enumerate(bottoms) if bottom]
    visits = [visits[index] for index in found]
    weights = np.array([visit.weight for visit in visits])
    top, bottom = weights * np.array(tops)[found], weights * np.array(bottoms)[found]
    value = float(top.sum() / bottom.sum()) if visits else 0.0
    if len(visits) < 2:
        return Estimate(value, unmeasured=frozenset({source[0]}))
    residuals = (top - value * bottom) / bottom.sum()
    groups = _collapsed([visit.cell for visit in visits])
    variance = sum(len(group) * float(residuals[group].var(ddof=1)) for group in groups)
    return Estimate(value, {source: Error(math.sqrt(variance), len(visits) - len(groups))})


def _collapsed(cells: list[tuple[int, int]]) -> list[list[int]]:
    """Indices in groups of two or more. One sample shows no spread, so its stratum joins the next one."""

    def snaking(index: int) -> tuple[int, int]:
        across, along = cells[index]
        return across, -along if across % 2 else along

    groups: list[list[int]] = [[]]
    for _, stratum in groupby(sorted(range(len(cells)), key=snaking), key=snaking):
        if len(groups[-1]) >= 2:
            groups.append([])
        groups[-1].extend(stratum)
    if len(groups[-1]) < 2:
        groups[-2:] = [groups[-2] + groups[-1]]
    return groups
