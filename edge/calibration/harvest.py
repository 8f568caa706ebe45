"""Scoring forecasts against the harvest, and making a calibration from a harvest that is complete."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from edge.calibration.calibration import Calibration, Harvested
from edge.calibration.fitting import new_calibration
from edge.calibration.forecast import Forecast
from edge.calibration.harvest_sheet import Delivery
from edge.calibration.pickings import in_season
from edge.photos.method import Method
from edge.surveys.current import why_incomplete
from edge.surveys.dates import same_season


@dataclass(frozen=True)
class Score:
    """One survey's forecast beside the weight that has been picked since."""

    forecast: Forecast
    forecast_kg: float | None
    """The part of the forecast that those deliveries should match; None if that is not known."""

    @property
    def harvested_kg(self) -> float:
        return sum(self.forecast.pickings.since_kg)

    @property
    def complete(self) -> bool:
        return self.forecast.pickings.is_complete

    @property
    def error(self) -> float | None:
        return self.forecast_kg / self.harvested_kg - 1 if self.forecast_kg else None


@dataclass(frozen=True)
class HarvestOutcome:
    """What the harvest sheet gave."""

    scores: tuple[Score, ...]
    calibrations: tuple[Calibration, ...]
    notes: tuple[str, ...]


def compare_with_harvest(
    forecasts: Sequence[Forecast], deliveries: Sequence[Delivery], method: Method, made_from: tuple[str, ...]
) -> HarvestOutcome:
    scores = [Score(each, _matching_kg(each)) for each in forecasts if any(each.pickings.since_kg)]
    notes = []
    if unfinished := dict.fromkeys(
        score.forecast.survey.block.name for score in scores if not score.complete
    ):
        notes.append(
            f"No new calibration from {', '.join(unfinished)}, as the harvest is not known to be complete. "
            "Once it is, add a column called complete, with yes on each finished block's last row."
        )
    days = defaultdict(set)
    for each in forecasts:
        days[each.survey.block.name].add(each.survey.date)
    if unused := [each for each in deliveries if not any(in_season(each, day) for day in days[each.block])]:
        notes.append(
            f"{len(unused)} of the harvest's rows are not used, "
            "as their block has no survey in their season. "
            f"The first is {unused[0].where}."
        )
    return HarvestOutcome(tuple(scores), _recalibrated(forecasts, method, made_from), tuple(notes))


def _matching_kg(forecast: Forecast) -> float | None:
    crop, pickings, shares = forecast.crop, forecast.pickings, forecast.survey.block.picking_shares
    if not (crop and crop.calibrated and crop.weight_kg):
        return None
    if pickings.is_complete:
        return crop.weight_kg.value
    if not (pickings.are_numbered and shares):
        return None
    to_come_kg = pickings.to_come_kg(crop.weight_kg.value, shares)
    return sum(kg for kg, delivered_kg in zip(to_come_kg, pickings.since_kg, strict=False) if delivered_kg)


def _recalibrated(
    forecasts: Sequence[Forecast], method: Method, made_from: tuple[str, ...]
) -> tuple[Calibration, ...]:
    """From each finished block's last survey before most of its crop came off, pooled by cultivar."""
    surveys, by_block = [each.survey for each in forecasts], defaultdict(list)
    for each in forecasts:
        is_usable = each.seen_in_block.value and not why_incomplete(each.survey, surveys)
        if each.pickings.is_complete and any(each.pickings.since_kg) and is_usable:
            by_block[each.survey.block.name].append(each)
    groups = defaultdict(list)
    for own in by_block.values():
        latest_season = [each for each in own if same_season(each.survey.date, own[-1].survey.date)]
        best = max(
            latest_season, key=lambda each: (sum(each.pickings.since_kg), each.survey.date or date.min)
        )
        groups[best.survey.kind].append(best)
    return tuple(
        new_calibration(
            [bush for each in group for bush in each.survey.bushes],
            group[0].survey.block.cultivar,
            per_metre,
            method,
            made_from,
            harvests=[_harvested(each) for each in group],
        )
        for (_, per_metre), group in groups.items()
    )


def _harvested(forecast: Forecast) -> Harvested:
    block, seen = forecast.survey.block, forecast.seen_in_block
    assert block.berry_weight_kg
    sd = None if "sampling" in seen.unmeasured else math.sqrt(seen.variance())
    degrees_of_freedom = min(seen.degrees_of_freedom, forecast.survey.samples)
    berries = sum(forecast.pickings.since_kg) / block.berry_weight_kg
    return Harvested(block.name, seen.value, sd, degrees_of_freedom, berries, forecast.profile)
