"""A bush's load of berries, predicted from its count, canopy and size against those of its survey.

Its logarithm is linear in theirs. Only the slopes are learnt beforehand. The level always comes from picked
bushes, so it does not matter how many of the berries a model finds.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge.estimate.sampling import SampledBush
from edge.estimate.selection import Floats

PRIOR_PATH = Path(__file__).with_name("load_prior.json")
MIN_PICKS = 3
"""Fewer can't show that the prior is wrong, so they get the plain ratio."""
RATIO_CHANCE = 0.2
"""The prior chance that the plain ratio is right after all, which lets a few picks overrule the renderer."""
SCATTERS = np.geomspace(1e-9, 2, 120)
USUAL_SCATTER, SCATTER_DOUBT = 0.22, 0.4
"""The prior of the scatter that is left: a Cauchy distribution of its logarithm."""
COUNT_SLOPES = (0.1, 1.3)
LEAST_COUNT_SHARE = 0.05
"""Below this share of the usual count, a logarithm is mostly noise."""
MAX_LOG_DIFFERENCE = 1.5


class Slopes(NamedTuple):
    """The powers of a bush's count, optical depth and area."""

    seen: float
    depth: float
    area: float


PLAIN_RATIO = Slopes(1.0, 0.0, 0.0)


@dataclass(frozen=True)
class Prior:
    """What rendered bushes taught, by `sim.learning.prior`."""

    slopes: Slopes
    """For bushes of the usual depth, seen from one side."""
    per_log_depth: Slopes
    """How they change as the survey's canopies close, and both the count and the mask tell less."""
    per_side: Slopes
    slope_sds: Slopes
    count_slope_alone: float
    """Where no canopy is measured."""
    usual_log_depth: float
    log_depths: tuple[float, float]
    """The range that was learnt from."""
    count_variance: float
    """Of the logarithms of the counts in one block."""
    log_pvr_per_depth: float
    """How a whole block's PVR grows with its optical depth."""


@cache
def shipped_prior() -> Prior:
    stored = json.loads(PRIOR_PATH.read_bytes())
    slopes = {name: Slopes(*stored[name]) for name in ("slopes", "per_log_depth", "per_side", "slope_sds")}
    return Prior(**stored | slopes | {"log_depths": tuple(stored["log_depths"])})


@dataclass(frozen=True)
class Profile:
    """A survey's average bush. Counts and areas are for one planting place."""

    seen: float
    ripe_share: float
    log_depth: float | None
    log_area: float | None
    count_variance: float
    sides: float

    @classmethod
    def of(cls, bushes: Sequence[SampledBush], weights: Floats) -> "Profile":
        def mean(values: Floats) -> float | None:
            known = ~np.isnan(values)
            return float(np.average(values[known], weights=weights[known])) if known.any() else None

        seen, ripe, sides = np.array([(bush.berries, bush.ripe, bush.sides) for bush in bushes]).T
        usual = mean(seen) or 0.0
        logs = _log_counts(seen, usual)
        depths, areas = _log_canopies(bushes).T
        return cls(
            usual,
            (mean(ripe) or 0.0) / (usual or 1),
            mean(depths),
            mean(areas),
            mean((logs - (mean(logs) or 0.0)) ** 2) or 0.0,
            mean(sides) or 1.0,
        )

    def traits(self, bushes: Sequence[SampledBush]) -> Floats:
        """A row for each bush: its three logarithms less the usual ones. What is not known is usual."""
        canopies = _log_canopies(bushes) - np.array([self.log_depth, self.log_area], float)
        counts = _log_counts(np.array([bush.berries for bush in bushes]), self.seen)
        return np.column_stack(
            [counts, np.nan_to_num(canopies).clip(-MAX_LOG_DIFFERENCE, MAX_LOG_DIFFERENCE)]
        )

    def loads(self, bushes: Sequence[SampledBush], slopes: Slopes) -> Floats:
        """Each bush's berries, but for a factor that all share. With the plain ratio, the berries seen."""
        seen = np.array([bush.berries for bush in bushes], float)
        by_canopy = np.exp(self.traits(bushes)[:, 1:] @ slopes[1:])
        return np.asarray(seen**slopes.seen * self.seen ** (1 - slopes.seen) * by_canopy)

    @property
    def depth(self) -> float | None:
        return None if self.log_depth is None else math.exp(self.log_depth)

    @property
    def hiding(self) -> float:
        """The logarithm of the factor by which its canopies raise its PVR."""
        prior = shipped_prior()
        return prior.log_pvr_per_depth * (self.depth or math.exp(prior.usual_log_depth))

    @property
    def prior_slopes(self) -> Slopes:
        prior = shipped_prior()
        slopes = np.array([prior.count_slope_alone, 0, 0])
        if self.log_depth is not None:
            deeper = np.clip(self.log_depth, *prior.log_depths) - prior.usual_log_depth
            slopes = np.array([1, deeper, self.sides - 1]) @ [
                prior.slopes,
                prior.per_log_depth,
                prior.per_side,
            ]
        # A count's noise does not grow where bushes differ more than rendered ones, so there it tells more.
        noise = prior.count_variance / max(self.count_variance, prior.count_variance)
        count, depth, area = slopes.tolist()
        return Slopes(1 - noise * (1 - count), depth, noise * area)


def mean_profile(profiles: Sequence[Profile | None], weights: Sequence[float]) -> Profile | None:
    """None unless all are known."""
    if not (rows := [astuple(each) for each in profiles if each]) or len(rows) < len(profiles):
        return None
    seen, ripe_share, *logs, variance, sides = np.average(
        np.array(rows, float), axis=0, weights=weights
    ).tolist()
    log_depth, log_area = (None if math.isnan(each) else each for each in logs)
    return Profile(seen, ripe_share, log_depth, log_area, variance, sides)


@dataclass(frozen=True)
class Fit:
    """The slopes once picked bushes have moved them."""

    slopes: Slopes = PLAIN_RATIO
    covariance: Floats | None = None
    freedom_used: float = 0.0
    """How many free coefficients that comes to: from none, if the prior stood, to three."""


def fit_slopes(
    traits: Floats, log_loads: Floats, surveys: Sequence[int], survey_sd: float, expected: Slopes
) -> Fit:
    """The posterior mean. Each pick has its traits and its survey, whose levels differ by `survey_sd`."""
    if (count := len(log_loads)) < MIN_PICKS:
        return Fit()
    # The level is free, so only differences between the picks are used.
    contrasts = np.linalg.svd(np.ones((1, count)))[2][1:]
    x, y = contrasts @ traits, contrasts @ log_loads
    between = survey_sd**2 * contrasts @ np.equal.outer(surveys, surveys) @ contrasts.T
    log_prior = -np.log1p((np.log(SCATTERS / USUAL_SCATTER) / SCATTER_DOUBT) ** 2)
    log_chances, means, covariances, freedoms = [], [], [], []
    for chance, mean, sds in (
        (1 - RATIO_CHANCE, expected, shipped_prior().slope_sds),
        (RATIO_CHANCE, PLAIN_RATIO, (0.0, 0.0, 0.0)),
    ):
        spread = np.diag(np.square(sds))
        values, vectors = np.linalg.eigh(x @ spread @ x.T + between)
        variances = np.where(values > 1e-12, values, 0) + SCATTERS[:, None] ** 2
        misses, gains = vectors.T @ (y - x @ mean), spread @ x.T @ vectors * (values > 1e-12)
        log_chances.append(
            np.log(chance) + log_prior - (np.log(variances) + misses**2 / variances).sum(axis=1) / 2
        )
        means.append(mean + (misses / variances) @ gains.T)
        pulls = gains / variances[:, None]
        covariances.append(spread - pulls @ gains.T)
        freedoms.append(np.trace(pulls @ vectors.T @ x, axis1=1, axis2=2))
    chances = np.exp(np.concatenate(log_chances) - np.max(log_chances))
    chances /= chances.sum()
    slopes = chances @ np.concatenate(means)
    apart = np.concatenate(means) - slopes
    covariance = np.tensordot(chances, np.concatenate(covariances), 1) + apart.T * chances @ apart
    slopes[0] = slopes[0].clip(*COUNT_SLOPES)
    return Fit(Slopes(*slopes.round(4).tolist()), covariance, float(chances @ np.concatenate(freedoms)))


def _log_counts(seen: Floats, usual: float) -> Floats:
    return np.asarray(np.log(np.maximum(seen / (usual or 1), LEAST_COUNT_SHARE)))


def _log_canopies(bushes: Sequence[SampledBush]) -> Floats:
    """NaN where one is not known."""
    rows = [
        (bush.canopy.depth, bush.canopy.area and bush.canopy.area / bush.places)
        if bush.canopy
        else (None, None)
        for bush in bushes
    ]
    return np.asarray(np.log(np.array(rows, float).reshape(-1, 2)))
