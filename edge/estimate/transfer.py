"""A survey's PVR, from those that were measured on it and on other blocks or dates.

Once canopies are allowed for, surveys' PVRs still differ: by chance, and the more so the less alike their
bushes look. The measured PVRs are weighted for the least error (ordinary kriging), so a survey's own picks
count for more as they grow in number.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.estimate.load import Profile
from edge.estimate.selection import Floats
from edge.estimate.uncertain import WELL_KNOWN_DEGREES, Error, Estimate, Source

SURVEY_SD = 0.07
"""How far one survey's PVR is from the cultivar's, so that two that look alike differ by 10 %.

Rendered blocks differ by less. No real figure is known.
"""
SURVEY_SD_DEGREES = 2
"""How much that counts against the differences between the surveys that were measured."""
SLOPE_SDS = {"depth": 0.6, "area": 0.3, "seen": 0.15, "ripe": 0.3}
"""How much the logarithm of the PVR may move, unforeseen, with each number of `_looks`."""


@dataclass(frozen=True)
class MeasuredPvr:
    """The PVR of one survey, by its own picks or its harvest."""

    value: float
    error: Error
    """As a share of the value."""
    profile: Profile | None
    """None in a calibration that did not record it."""


def transferred(
    measured: Sequence[MeasuredPvr], profile: Profile, own: int | None, source: str, survey: str
) -> tuple[Estimate, float]:
    """The PVR of a survey, and the weight in it of `measured[own]`, which is its own if it has one.

    `source` names the calibration and `survey` this survey, so that errors which blocks share stay shared.
    """
    factors = np.exp([profile.hiding - (each.profile or profile).hiding for each in measured])
    values = factors * [each.value for each in measured]
    sds = np.array([each.error.sd for each in measured])
    unlike = np.nan_to_num([_looks(each.profile or profile) - _looks(profile) for each in measured])
    unlike *= list(SLOPE_SDS.values())
    survey_sd = _survey_sd(values, sds)
    # A column for each survey's own departure from the cultivar, and a last one for a survey not measured.
    departures = survey_sd * np.eye(len(measured), len(measured) + 1)
    departures[:, -1 if own is None else own] -= survey_sd
    covariance = np.diag(sds**2 + 1e-12) + departures @ departures.T + unlike @ unlike.T
    weights = np.linalg.solve(covariance, np.ones(len(measured))).clip(0)
    weights /= weights.sum()

    value = float(weights @ values)
    errors: dict[Source, Error] = {}
    for index, each in enumerate(measured):
        # Several surveys' errors rest on one pooled scatter, so their degrees of freedom do not add up.
        error = each.error.widened(WELL_KNOWN_DEGREES) if len(measured) > 1 else each.error
        errors["pvr", f"{source} {index}"] = Error(
            value * weights[index] * error.sd, error.degrees_of_freedom
        )
    names = [*map(str, range(len(measured))), survey, *SLOPE_SDS]
    for name, sd in zip(names, (weights @ np.hstack([departures, unlike])).tolist(), strict=True):
        if sd:
            errors["transfer", f"{source} {name}"] = Error(value * sd, WELL_KNOWN_DEGREES)
    return Estimate(value, errors), 0.0 if own is None else float(weights[own])


def _looks(profile: Profile) -> Floats:
    return np.array(
        [profile.log_depth, profile.log_area, math.log(profile.seen or 1), profile.ripe_share], float
    )


def _survey_sd(values: Floats, sds: Floats) -> float:
    """SURVEY_SD, or more if the measured surveys differ by more than that and their errors explain."""
    if len(values) < 2 or not values.all():
        return SURVEY_SD
    precisions = 1 / (sds**2 + SURVEY_SD**2)
    misses = np.log(values) - np.average(np.log(values), weights=precisions)
    freedom = len(values) - 1
    # The moment estimator of DerSimonian and Laird.
    beyond = (precisions @ misses**2 - freedom) / (
        precisions.sum() - precisions @ precisions / precisions.sum()
    )
    return math.sqrt(SURVEY_SD**2 + max(beyond, 0) * freedom / (freedom + SURVEY_SD_DEGREES))
