"""How precise a survey will be, and what would make it more so."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace

from edge.estimate.uncertain import Error, Estimate, Source

TARGET_MARGIN = 0.10
MAX_GROWTH = 50
SAMPLES_PER_PICK = 20
"""How many samples can be flown for the labour of stripping one bush."""
BUSH_SPREAD = 0.33
"""The coefficient of variation of the berries on a bush, in the paper's Tables 18 to 20."""
UNEXPLAINED_BY_SIDES = {1: 0.71, 2: 0.61}
"""The share of that spread which is left once a bush has been photographed from one side, or from both.

The first is what a count leaves if it scatters as much as the bushes do, as in the paper. The second side
gains what it does on rendered bushes.
"""
ALIKE_IN_A_STRETCH = 0.2
"""The correlation between the crops of two bushes in one stretch of row, in simulated orchards."""
GAP_SHARE, GAPS_TOGETHER = 0.06, 2.0
"""The share of planting places that are taken to be empty, and how much their runs add to its variance."""


def expected_error(
    samples: int, picks: int, bushes_per_sample: float = 1, sides: int = 1, stand_places: float = 0
) -> float:
    """The standard error of a survey's yield, as a share of it. A sample is a point or a stretch of row.

    `stand_places` are those in its stand counts; with none, the number of bushes is taken as known.
    """
    return math.sqrt(_expected(samples, picks, bushes_per_sample, sides, stand_places).variance())


def expected_margin(
    samples: int, picks: int, bushes_per_sample: float = 1, sides: int = 1, stand_places: float = 0
) -> float:
    """The same as a 95 % margin. With under two picks, both are of the sampling alone."""
    return _expected(samples, picks, bushes_per_sample, sides, stand_places).margin


def _expected(
    samples: int, picks: int, bushes_per_sample: float, sides: int, stand_places: float
) -> Estimate:
    bushes = samples * bushes_per_sample
    sampling_sd = BUSH_SPREAD * math.sqrt((1 + (bushes_per_sample - 1) * ALIKE_IN_A_STRETCH) / bushes)
    errors: dict[Source, Error] = {("sampling", ""): Error(sampling_sd, max(samples - 1, 1))}
    if picks >= 2:
        picked = min(picks, bushes)
        sd = BUSH_SPREAD * UNEXPLAINED_BY_SIDES[sides] * math.sqrt(1 / picked - 1 / bushes)
        errors["pvr", ""] = Error(sd, max(picked - 1, 1))
    if stand_places:
        sd = math.sqrt(GAP_SHARE / (1 - GAP_SHARE) * GAPS_TOGETHER / stand_places)
        errors["stand", ""] = Error(sd, max(samples - 1, 1))
    return Estimate(1.0, errors)


@dataclass(frozen=True)
class Effort:
    """Further work in the field that would narrow the interval."""

    more_samples: int
    more_picks: int


def ways_to_target(estimate: Estimate, samples: int, picks: int, bushes: int, scatter: float) -> list[Effort]:
    """What would reach TARGET_MARGIN: more samples alone, more picks alone, or failing those, both.

    `picks` are those of these surveys, and `scatter` is how far one is from its prediction, as a share.
    """
    if estimate.margin <= TARGET_MARGIN:
        return []

    def least(effort_at: Callable[[int], Effort], limit: int) -> list[Effort]:
        def enough(more: int) -> bool:
            return after_effort(effort_at(more), estimate, samples, scatter).margin <= TARGET_MARGIN

        first = bisect_left(range(limit), True, key=enough)
        return [effort_at(first)] if first < limit else []

    most_samples = MAX_GROWTH * samples
    alone = least(lambda more: Effort(more, 0), most_samples)
    # Only a bush that was photographed can be picked for a PVR.
    alone += least(lambda more: Effort(0, more), max(bushes - picks + 1, 0))
    if alone:
        return alone
    # The cheapest mix: each error's share of the variance goes by the root of what it costs to cut.
    of_samples = (estimate.variance("sampling") + estimate.variance("stand")) * samples / estimate.value**2
    picks_per_sample = min(scatter / math.sqrt(of_samples * SAMPLES_PER_PICK + 1e-12), bushes / samples)

    def mixed(more: int) -> Effort:
        return Effort(more, max(math.ceil((samples + more) * picks_per_sample) - picks, 0))

    return least(mixed, most_samples)


def after_effort(effort: Effort, estimate: Estimate, samples: int, scatter: float) -> Estimate:
    """New picks add their precision to that of the PVR, whether it came from picks here or from elsewhere."""
    of_pvr = (estimate.variance("pvr") + estimate.variance("transfer")) / estimate.value**2
    errors = {}
    for source, error in estimate.errors.items():
        growth = 1 + effort.more_samples / samples
        degrees = error.degrees_of_freedom * growth
        if source[0] in ("pvr", "transfer"):
            growth = 1 + effort.more_picks * of_pvr / (scatter**2 + 1e-12)
            degrees = error.degrees_of_freedom + effort.more_picks
        errors[source] = Error(error.sd / math.sqrt(growth), degrees)
    return replace(estimate, errors=errors)
