"""The picking calendar: when each block's pickings fall, and the farm's weight in each week."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from edge.calibration.farm import FarmForecast
from edge.calibration.forecast import Forecast
from edge.calibration.temperatures import RipeningClock
from edge.estimate.ripeness import SEEN_BIAS_SD
from edge.estimate.ripening import Floats, RipeningCurves, Sighting, fit_ripening, normal_steps
from edge.photos.fruit import Fruit
from edge.surveys.current import why_incomplete
from edge.surveys.dates import same_season

USUAL_PICKING_SHARES = (0.3, 0.45, 0.25)
"""For a block with no `pickings`. At the usual pace, they fall about a week apart."""
SWEETENING_DAYS = 3
"""A berry is picked this long after it turns blue."""
MIN_TELLING_SHARE = 0.04
"""Below this, a few wrongly coloured berries would move the dates by a week."""
SORTED_BIAS_SD = 0.15
"""The error in the log-odds of ripe, once sorted picks have corrected it."""
LONE_BUSH_SD = 0.15
WEATHER_SPREAD, WEATHER_STEPS = 0.15, 5
"""How much the pace of ripening may differ on the days whose temperature is not known."""
WINDOW = (0.1, 0.9)
MAX_DAYS_WITHOUT_TEMPERATURES = 7
MIN_DAYS_BETWEEN_SURVEYS = 4
LEAST_WEEK_CHANCE = 0.02


@dataclass(frozen=True)
class PlannedPicking:
    """One picking of one block that is still to come."""

    number: int
    day: date
    earliest: date
    latest: date
    share: float
    """Of the season's crop."""
    weight_kg: float | None
    """As picked. None without a calibrated weight."""
    chance_by_week: Mapping[date, float]
    """By each week's Monday."""


@dataclass(frozen=True)
class BlockCalendar:
    """A block's pickings to come, or why there are no dates."""

    forecast: Forecast
    pickings: tuple[PlannedPicking, ...] = ()
    knows_its_pace: bool = False
    """Whether surveys on different days have measured how fast it ripens."""
    by_degree_days: bool = False
    why_none: str | None = None


@dataclass(frozen=True)
class Calendar:
    """When to pick, for the whole farm."""

    blocks: tuple[BlockCalendar, ...] = ()
    has_temperatures: bool = False

    @property
    def kg_by_week(self) -> dict[date, dict[str, float]]:
        """By Monday and then by block. A picking is shared between the weeks that it may fall in."""
        weeks: dict[date, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for block in self.blocks:
            for picking in block.pickings:
                for monday, chance in picking.chance_by_week.items() if picking.weight_kg else ():
                    weeks[monday][block.forecast.survey.block.name] += chance * (picking.weight_kg or 0)
        return dict(sorted(weeks.items()))

    @property
    def busiest_week_kg(self) -> float:
        return max((sum(by_block.values()) for by_block in self.kg_by_week.values()), default=0.0)


def picking_calendar(farm: FarmForecast, degree_days: Mapping[date, float], fruit: Fruit) -> Calendar:
    if fruit.ripe_class is None:
        return Calendar()
    clock = RipeningClock.of(degree_days) if degree_days else RipeningClock.plain()
    usable = [each for each in farm.latest if not each.survey.why_no_yield and each.survey.bushes]
    blocks = tuple(_block_calendar(each, farm, clock, fruit.ripe_class) for each in usable)
    return Calendar(blocks, bool(degree_days))


def _block_calendar(
    latest: Forecast, farm: FarmForecast, clock: RipeningClock, ripe_class: int
) -> BlockCalendar:
    if not (today := latest.survey.date):
        return BlockCalendar(latest, why_none="its photos have no date")
    if latest in farm.perhaps_picked:
        return BlockCalendar(
            latest, why_none="picking may have begun; give the weights so far with --harvest"
        )
    if any(latest.pickings.before_kg) and not _picked_share(latest):
        return BlockCalendar(latest, why_none="once picking has begun, dates need a calibrated weight")
    if _ripe_share(latest) < MIN_TELLING_SHARE:
        why = f"under {MIN_TELLING_SHARE:.0%} of its fruit is ripe, too little to tell; fly again in a week"
        return BlockCalendar(latest, why_none=why)

    surveys = {
        each.survey.date: each
        for each in (*farm.forecasts, latest)
        if each.survey.date and (each is latest or _tells_of(latest, each))
    }
    slack = timedelta(MAX_DAYS_WITHOUT_TEMPERATURES)
    first, last = clock.first_known, clock.last_known
    by_degree_days = bool(first and last and first - slack <= min(surveys) and today <= last + slack)
    clock = clock if by_degree_days else RipeningClock.plain()
    sightings = [
        Sighting(clock.time_days(day), _ripe_share(each), _ripe_share_sd(each, ripe_class))
        for day, each in surveys.items()
    ]
    calibration = latest.chosen and latest.chosen.calibration
    is_sorted = calibration and calibration.sorted_picks
    curves = fit_ripening(sightings, SORTED_BIAS_SD if is_sorted else SEEN_BIAS_SD)
    knows_its_pace = (today - min(surveys)).days >= MIN_DAYS_BETWEEN_SURVEYS
    return BlockCalendar(latest, _pickings(latest, today, curves, clock), knows_its_pace, by_degree_days)


def _tells_of(latest: Forecast, other: Forecast) -> bool:
    """Whether another survey is an earlier one of the same crop, with enough ripe fruit to go by."""
    then, now = other.survey.date, latest.survey.date
    return bool(
        other.survey.block.name == latest.survey.block.name
        and then
        and now
        and then < now
        and same_season(then, now)
        and not why_incomplete(other.survey, [latest.survey])
        and _ripe_share(other) >= MIN_TELLING_SHARE
    )


def _picked_share(forecast: Forecast) -> float:
    crop = forecast.crop
    if not (crop and crop.calibrated and crop.weight_kg and crop.picked_kg):
        return 0.0
    return crop.picked_kg / (crop.picked_kg + crop.weight_kg.value)


def _ripe_share(forecast: Forecast) -> float:
    """Of the season's crop, so fruit that has been picked counts as ripe."""
    return 1 - (1 - _picked_share(forecast)) * (1 - forecast.ripe_share)


def _ripe_share_sd(forecast: Forecast, ripe_class: int) -> float:
    ripe, seen = np.array([(bush.by_class[ripe_class], bush.seen) for bush in forecast.survey.bushes]).T
    if len(seen) < 2 or not seen.any():
        return LONE_BUSH_SD
    residuals = ripe - seen * ripe.sum() / seen.sum()
    return float(residuals.std(ddof=1) / math.sqrt(len(seen)) / seen.mean())


def _pickings(
    forecast: Forecast, today: date, curves: RipeningCurves, clock: RipeningClock
) -> tuple[PlannedPicking, ...]:
    crop, reached = forecast.crop, _picked_share(forecast)
    season_kg = crop.weight_kg.value + crop.picked_kg if crop and crop.calibrated and crop.weight_kg else None
    planned = forecast.survey.block.picking_shares or USUAL_PICKING_SHARES
    to_come = forecast.pickings.to_come_kg((season_kg or 1) * (1 - reached), planned)
    known_until = clock.time_days(max(today, clock.last_known or today))
    paces = np.exp(WEATHER_SPREAD * normal_steps(WEATHER_STEPS))
    chances = np.repeat(curves.probabilities / WEATHER_STEPS, WEATHER_STEPS)
    pickings = []
    for number, share in enumerate((part / (season_kg or 1) for part in to_come), 1):
        if not share:
            continue
        reached += share
        times_days = curves.times_days(reached)[:, None]
        times_days = times_days + (times_days - known_until).clip(0) * (paces - 1)
        ordinals = (clock.ordinals(times_days.ravel()) + SWEETENING_DAYS).round().clip(today.toordinal())
        day, earliest, latest = _dates_at(ordinals, chances, (0.5, *WINDOW))
        weight_kg = season_kg and season_kg * share
        pickings.append(
            PlannedPicking(number, day, earliest, latest, share, weight_kg, _by_week(ordinals, chances))
        )
    return tuple(pickings)


def _dates_at(ordinals: Floats, chances: Floats, quantiles: Sequence[float]) -> list[date]:
    found = np.quantile(ordinals, quantiles, weights=chances, method="inverted_cdf")
    return [date.fromordinal(int(each)) for each in found]


def _by_week(ordinals: Floats, chances: Floats) -> dict[date, float]:
    # Day 1 of the calendar was a Monday.
    mondays, week_of = np.unique(ordinals - (ordinals - 1) % 7, return_inverse=True)
    totals = np.bincount(week_of, chances)
    likely = totals >= min(LEAST_WEEK_CHANCE, totals.max())
    return {
        date.fromordinal(int(monday)): float(total / totals[likely].sum())
        for monday, total in zip(mondays[likely], totals[likely], strict=True)
    }
