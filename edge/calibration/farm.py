"""The forecast stage: a yield for each survey, and the farm's total from the ones that count."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from edge.calibration.calibration import Calibration
from edge.calibration.choice import PvrChoices
from edge.calibration.forecast import Forecast, forecast
from edge.calibration.harvest_sheet import Delivery
from edge.calibration.pickings import pickings_of
from edge.estimate.crop import Crop
from edge.estimate.precision import TARGET_MARGIN, Effort, after_effort, ways_to_target
from edge.field.model import Block
from edge.photos.fruit import Fruit
from edge.surveys.bushes import Bush
from edge.surveys.current import current_surveys, why_incomplete
from edge.surveys.dates import same_season
from edge.surveys.survey import Surveys

PICKED_BELOW_SHARE = 0.7
PICKS_TO_UPDATE = 3
"""For each reused calibration. The first few gain most, and show how many more are needed."""


@dataclass(frozen=True)
class FarmForecast:
    """The yield of every survey, and the answer for the farm."""

    blocks: tuple[Block, ...]
    """Those that grow the fruit that was counted."""
    forecasts: tuple[Forecast, ...]
    """One for each survey, by block and then date."""
    latest: tuple[Forecast, ...]
    """The one for each block that the answer is made from."""

    @cached_property
    def in_total(self) -> list[Forecast]:
        return [each for each in self.latest if each.crop]

    @cached_property
    def crop(self) -> Crop | None:
        crops = [each.crop for each in self.latest if each.crop]
        return Crop.of_farm(crops) if crops else None

    @property
    def missing_blocks(self) -> list[Block]:
        """The blocks that the total leaves out."""
        included = {each.survey.block.name for each in self.in_total}
        return [block for block in self.blocks if block.area_m2 and block.name not in included]

    @cached_property
    def perhaps_picked(self) -> list[Forecast]:
        """Those that show far less fruit than an earlier survey of the season, with no picking on record."""

        def has_fallen(now: Forecast, earlier: Forecast) -> bool:
            then, today = earlier.survey.date, now.survey.date
            is_earlier = then and today and then < today and same_season(then, today)
            return bool(
                is_earlier
                and earlier.survey.block is now.survey.block
                and not why_incomplete(earlier.survey, [now.survey])
                and now.seen_per_bush < PICKED_BELOW_SHARE * earlier.seen_per_bush
            )

        return [
            now
            for now in self.in_total
            if not any(now.pickings.before_kg) and any(has_fallen(now, each) for each in self.forecasts)
        ]

    def packed_kg_by_picking(self, forecast: Forecast) -> list[float]:
        """Nothing if picking seems to have begun, since the shares would then go to the wrong pickings."""
        return [] if forecast in self.perhaps_picked else forecast.packed_kg_by_picking

    @property
    def pvr(self) -> tuple[float | None, str]:
        """The PVR and its source. Where blocks differ, the one PVR that would give the same total."""
        chosen = [(each.chosen, each.seen_in_block.value or 1) for each in self.latest if each.chosen]
        if not chosen:
            return None, "none"
        values, sources = {each.pvr.ratio.value for each, _ in chosen}, {each.source for each, _ in chosen}
        mean = sum(each.pvr.ratio.value * seen for each, seen in chosen) / sum(seen for _, seen in chosen)
        return values.pop() if len(values) == 1 else mean, sources.pop() if len(sources) == 1 else "by block"

    @cached_property
    def efforts(self) -> list[Effort]:
        """Ways to reach the target margin; none if it is met, out of reach, or not yet measured."""
        if not self.crop or self.crop.interval_kind != "full":
            return []
        picks = sum(each.own_picks for each in self.in_total)
        bushes = sum(len(each.survey.bushes) for each in self.in_total)
        return ways_to_target(self.crop.berries, self._samples, picks, bushes, self._scatter)

    @property
    def first_update(self) -> tuple[int, float] | None:
        """Where calibrations are only reused: a few picks to begin with, and the margin after them."""
        if not (self.crop and self.efforts) or any(each.own_picks for each in self.in_total):
            return None
        picks = PICKS_TO_UPDATE * len(self._calibrations)
        if max(each.more_picks for each in self.efforts) <= picks:
            return None
        return picks, after_effort(Effort(0, picks), self.crop.berries, self._samples, self._scatter).margin

    @property
    def advised_picks(self) -> int | None:
        """How many bushes to pick next; None with no full interval, or no way to the target."""
        if not self.crop or self.crop.interval_kind != "full":
            return None
        if self.crop.berries.margin <= TARGET_MARGIN:
            return 0
        if self.first_update:
            return self.first_update[0]
        return max((each.more_picks for each in self.efforts), default=None)

    @property
    def _calibrations(self) -> set[Calibration]:
        return {each.chosen.calibration for each in self.in_total if each.chosen and each.chosen.calibration}

    @property
    def _scatter(self) -> float:
        return max(calibration.measured.scatter for calibration in self._calibrations)

    @property
    def _samples(self) -> int:
        return sum(each.survey.samples for each in self.in_total)

    @cached_property
    def estimated_berries(self) -> dict[Bush, float]:
        """The berries on each bush that has a calibrated or given PVR."""
        return {
            bush: each.berries_by_photo[bush.first.sha256]
            for each in self.forecasts
            if each.chosen and each.chosen.source != "paper" and not each.survey.why_no_yield
            for bush in each.survey.bushes
        }


def forecast_farm(
    surveys: Surveys, choices: PvrChoices, deliveries: Sequence[Delivery], fruit: Fruit
) -> FarmForecast:
    forecasts = {
        survey: forecast(survey, chosen, pickings_of(survey, deliveries), fruit)
        for survey, chosen in zip(surveys.by_block_and_date, choices.by_survey, strict=True)
    }
    return FarmForecast(
        tuple(block for block in surveys.field.blocks if block.grows(fruit.name)),
        tuple(forecasts.values()),
        tuple(forecasts[survey] for survey in current_surveys(surveys.by_block_and_date)),
    )
