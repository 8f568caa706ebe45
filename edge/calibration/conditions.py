"""Leaving out bushes whose photos are too unlike those that the PVR was measured on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edge.calibration.choice import ChosenPvr
from edge.surveys.bushes import Bush
from edge.surveys.survey import BlockSurvey, Surveys
from edge.vision.condition import Condition, typical_condition

MAX_DIFFERENCE = 0.09
"""How far the share of berries that a survey's photos show may be from that in the calibration's."""
GRAINY_NOISE = 2.6
"""The noise above which counts begin to move."""
ONE_BUSH_SLACK = 2.0
"""One photo is measured less surely than a survey, so it may be this many times further off."""
OWN_OR_UNKNOWN_SLACK = 3.0
"""The slack where the PVR was measured on these very photos, or on photos that nothing is known of."""


@dataclass(frozen=True)
class Fault:
    """One property of a photo, and the share of a good photo's count that is still right as it gets worse."""

    name: str
    values: tuple[float, ...]
    shares: tuple[float, ...]
    reason: str

    def share(self, condition: Condition) -> float:
        return float(np.interp(getattr(condition, self.name), self.values, self.shares))


# Measured with the shipped berry model by benchmarks/conditions.py. The count allows for small and
# soft photos. That is trusted for size but not for sharpness, where it is 20 % out on some scenes.
FAULTS = (
    Fault(
        "berry_px",
        (3.5, 4.5, 5.2, 5.8, 7.5, 10.5),
        (0.3, 0.72, 0.86, 0.93, 0.97, 1),
        "its berries are too small in the photo; fly closer or zoom in, and keep the full-size file",
    ),
    Fault(
        "sharpness",
        (0.3, 0.32, 0.34, 0.36, 0.38, 0.4, 0.42, 0.44),
        (0.3, 0.55, 0.7, 0.81, 0.89, 0.945, 0.98, 1),
        "its photo is soft; hover, focus on the bush, and use a faster shutter",
    ),
    Fault(
        "noise",
        (GRAINY_NOISE, 4.2, 7),
        (1, 0.86, 0.6),
        "its photo is grainy; fly in better light, at a lower ISO",
    ),
    Fault(
        "clipped",
        (0.07, 0.13, 0.25, 0.45),
        (1, 0.9, 0.82, 0.7),
        "its photo is overexposed; set the exposure compensation to -1",
    ),
)
COLOUR_FACTORS = {"warmth": 1.3, "greenness": 1.25, "saturation": 1.35}
"""How many times larger or smaller each may be than in the calibration's photos."""
OTHER_COLOURS = (
    "its photo's colours are unlike the calibration's; "
    "use the same white balance and picture profile, or pick again"
)
BETTER = "its photo is much clearer than the calibration's, so more berries show; pick again from this flight"


def leave_out_unlike(surveys: Surveys, choices: Sequence[ChosenPvr | None]) -> Surveys:
    reasons: dict[Bush, str] = {}
    for survey, chosen in zip(surveys.by_block_and_date, choices, strict=True):
        if chosen:
            reasons |= _unlike(survey, chosen)
    return surveys.without(reasons, are_poor_photos=True)


def _unlike(survey: BlockSurvey, chosen: ChosenPvr) -> dict[Bush, str]:
    calibration = chosen.calibration
    usual = calibration.condition if calibration else None
    picked = {sha256 for pick in calibration.picks for sha256 in pick.photo_sha256s} if calibration else set()
    # Bushes picked from this survey are a sample of its photos, good and poor, so its PVR allows for them.
    is_own = any(view.sha256 in picked for bush in survey.bushes for view in bush.views)
    judged = {bush: bush.condition for bush in survey.bushes if bush.condition}
    if not (typical := typical_condition(list(judged.values()))):
        return {}
    slack = OWN_OR_UNKNOWN_SLACK if is_own or not usual else 1.0
    if reason := why_unlike(typical, usual, slack):
        # Those that seem to pass would mostly do so by the luck of their measurement, unless they are clearly
        # good.
        reasons = {
            bush: why_unlike(each, usual, slack / ONE_BUSH_SLACK) and reason for bush, each in judged.items()
        }
    else:
        reasons = {bush: why_unlike(each, usual, max(slack, ONE_BUSH_SLACK)) for bush, each in judged.items()}
    return {bush: reason for bush, reason in reasons.items() if reason}


def why_unlike(condition: Condition, usual: Condition | None, slack: float) -> str | None:
    """`usual` is None for a good photo of unknown colours. `slack` widens every limit."""
    if usual and condition.noise > max(usual.noise, GRAINY_NOISE):  # grain passes for sharpness
        condition = replace(condition, sharpness=min(condition.sharpness, usual.sharpness))
    ratios = {fault: fault.share(condition) / (fault.share(usual) if usual else 1) for fault in FAULTS}
    ratio, least = math.prod(ratios.values()), (1 - MAX_DIFFERENCE) ** slack
    if ratio < least:
        return min(ratios, key=ratios.__getitem__).reason
    if ratio > 1 / least:
        return BETTER
    for name, factor in COLOUR_FACTORS.items() if usual else ():
        ours, theirs = getattr(condition, name), getattr(usual, name)
        if max(ours, theirs) > min(ours, theirs) * factor**slack:
            return OTHER_COLOURS
    return None
