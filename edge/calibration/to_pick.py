"""The bushes that the grower is asked to pick."""

import math
from collections import defaultdict
from collections.abc import Container, Sequence

from edge.calibration.farm import FarmForecast
from edge.calibration.forecast import Forecast
from edge.estimate.draw import Candidate, draw, pick_sizes
from edge.estimate.load import Profile
from edge.estimate.sampling import bushes_and_weights
from edge.surveys.bushes import Bush
from edge.surveys.survey import BlockSurvey, Kind
from edge.surveys.weights import weighted_visits

FIRST_PICKS = 10


def draw_bushes_to_pick(farm: FarmForecast, picked: Container[Bush]) -> tuple[Bush, ...]:
    """Ten of each cultivar that has no calibration, and of the others as many as the advice names."""
    kinds: dict[Kind, list[Forecast]] = defaultdict(list)
    for each in farm.latest:
        if each.survey.bushes:
            kinds[each.survey.kind].append(each)
    calibrated = [
        kind for kind, own in kinds.items() if all(each.chosen and each.chosen.calibration for each in own)
    ]
    drawn: list[Bush] = []
    for kind, own in kinds.items():
        count = FIRST_PICKS
        if kind in calibrated and (advised := farm.advised_picks) is not None:
            count = math.ceil((advised - calibrated.index(kind)) / len(calibrated))
        drawn += draw_from([each.survey for each in own], count, picked)
    return tuple(drawn)


def draw_from(surveys: Sequence[BlockSurvey], count: int, picked: Container[Bush] = ()) -> list[Bush]:
    """A random but repeatable draw, spread over the loads that are expected before any picks."""
    by_name = {bush.first.sha256: bush for survey in surveys for bush in survey.bushes}
    candidates = []
    for survey in surveys:
        sampled, weights = bushes_and_weights(weighted_visits(survey, (), None))
        profile = Profile.of(sampled, weights)
        loads = profile.loads(sampled, profile.prior_slopes)
        # A length of hedge is one pick, however many planting places it holds.
        shares = weights / [each.places for each in sampled] / weights.sum() * (survey.block.area_m2 or 1)
        shares *= pick_sizes(loads, float(loads @ weights / weights.sum()))
        loads *= math.exp(profile.hiding)
        for each, share, load in zip(sampled, shares.tolist(), loads.tolist(), strict=True):
            bush = by_name[each.name]
            depth, side = each.canopy.depth if each.canopy else 0.0, bush.side if bush.sides == 1 else ""
            candidates.append(Candidate(each.name, share, load, depth, side, bush in picked))
    return [by_name[each.name] for each in draw(candidates, count, FIRST_PICKS)]
