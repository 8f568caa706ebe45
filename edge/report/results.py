"""All that a run found out, gathered from its stages."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from edge.calibration.calendar import Calendar
from edge.calibration.calibration import Calibration
from edge.calibration.farm import FarmForecast
from edge.calibration.harvest import HarvestOutcome
from edge.estimate.crop import Crop
from edge.field.geometry import Geometry
from edge.field.model import Block, Field
from edge.field.rows import rows_at
from edge.photos.fruit import Fruit
from edge.photos.method import Method
from edge.report.terms import Terms, terms_of
from edge.report.walk import Walk, walk_round
from edge.surveys.bushes import Bush
from edge.surveys.survey import Surveys
from edge.surveys.views import View


@dataclass(frozen=True, kw_only=True)
class Results:
    """What `count_cards` returns, and what the report and tables are made from."""

    cards: tuple[Path, ...]
    inputs: Mapping[str, object]
    """The options of the run, by name, to be listed."""
    fruit: Fruit
    method: Method
    surveys: Surveys
    picked: Mapping[Bush, float]
    pick_warnings: tuple[str, ...]
    """One for each pick that is not used, to be shown before any figure."""
    calibrations: tuple[Calibration, ...]
    farm: FarmForecast
    calendar: Calendar
    drawn_to_pick: tuple[Bush, ...]
    harvest: HarvestOutcome
    notes: tuple[str, ...]

    @property
    def crop(self) -> Crop | None:
        """The farm's yield; None if there is none."""
        return self.farm.crop

    @property
    def field(self) -> Field:
        return self.surveys.field

    @property
    def bushes(self) -> tuple[Bush, ...]:
        return self.surveys.bushes

    @property
    def terms(self) -> Terms:
        return terms_of(self.method, self.fruit)

    @cached_property
    def counted(self) -> list[View]:
        return [view for view in self.surveys.views if not view.reason]

    @cached_property
    def skipped(self) -> list[View]:
        return [view for view in self.surveys.views if view.reason]

    @cached_property
    def seen(self) -> dict[str, int]:
        """The berries in all counted photos, by class."""
        return {
            name: sum(view.count.by_class[index] for view in self.counted)
            for index, name in enumerate(self.fruit.classes)
        }

    @cached_property
    def clusters(self) -> int | None:
        """The clusters in all counted photos; None for a fruit whose clusters are not counted."""
        if not self.fruit.grows_in_bunches:
            return None
        return sum(view.count.clusters or 0 for view in self.counted)

    @cached_property
    def to_pick(self) -> list[Bush]:
        """The bushes to pick, in the order that someone would walk to them."""
        walked = [bush for walk in self.walks for bush in walk.bushes]
        in_blocks = [*walked, *(bush for bush in self.drawn_to_pick if bush not in walked)]
        return sorted(in_blocks, key=lambda bush: bush.block.name if bush.block else "")

    @cached_property
    def walks(self) -> list[Walk]:
        """One for each block whose bushes to pick are in known rows."""
        walks = []
        for survey in (each.survey for each in self.farm.latest):
            places = {
                bush: self.rows[bush]
                for bush in survey.bushes
                if bush in self.rows and bush in self.drawn_to_pick
            }
            if places:
                geometry = Geometry(self.field, survey.planting)
                near_m, _, far_m, _ = geometry.to_rows(geometry.shape).bounds
                walks.append(walk_round(places, far_m - near_m, survey.planting.row_spacing_m))
        return walks

    @cached_property
    def rows(self) -> dict[Bush, tuple[int, float]]:
        """Each located bush's row, and how many metres along it."""
        rows: dict[Bush, tuple[int, float]] = {}
        by_planting = defaultdict(list)
        for bush in self.bushes:
            if bush.first.knows_its_row:
                by_planting[id(self.planting(bush))].append(bush)
        for bushes in by_planting.values():
            if (block := self.planting(bushes[0])) and block.outline:
                positions = [bush.position for bush in bushes if bush.position]
                rows.update(zip(bushes, rows_at(self.field, block, positions), strict=True))
        return rows

    def number_in_row(self, bush: Bush) -> int | None:
        """About which place in its row the bush has, counting from 1 and gaps included."""
        block = self.planting(bush)
        if bush not in self.rows or not (block and block.plant_spacing_m):
            return None
        return max(0, int(self.rows[bush][1] / block.plant_spacing_m)) + 1

    def planting(self, bush: Bush) -> Block | None:
        """The bush's block, with its rows as they were measured on that date."""
        return bush.block and self._plantings.get((bush.block.name, bush.date), bush.block)

    @cached_property
    def _plantings(self) -> dict[tuple[str, date | None], Block]:
        return {(each.block.name, each.date): each.planting for each in self.surveys.by_block_and_date}
