"""Seeded fields of counts, planned, surveyed and forecast by the product's own stages, with no pictures."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely

from edge.calibration.calibration import Calibration, Picked
from edge.calibration.choice import PvrOptions, choose_pvrs
from edge.calibration.farm import forecast_farm
from edge.calibration.fitting import calibrate
from edge.calibration.outliers import check_picks
from edge.calibration.to_pick import draw_from
from edge.card.find import CardFile
from edge.card.metadata import Metadata
from edge.card.photos import CardPhoto
from edge.card.record import FlightRecord, PhotoTaken, SampleEnded, StandCount
from edge.estimate.uncertain import Estimate
from edge.field.frame import LocalFrame
from edge.field.model import Block, Field
from edge.field.outline import Outline
from edge.field.survey import Sample
from edge.photos.blueberry import BLUEBERRY
from edge.photos.counts import Counts, FileCount
from edge.photos.method import CountSettings, Method, Region
from edge.photos.one_photo import PhotoCount
from edge.surveys.bushes import Bush
from edge.surveys.grouping import group_into_surveys
from edge.surveys.survey import Surveys
from edge.surveys.views import make_views
from mission.plan.plan import Design
from mission.plan.sampling import draw_survey

ROW_SPACING_M, BUSH_SPACING_M = 3.0, 1.0
GRIDS = {40: (5, 8), 80: (8, 10), 160: (10, 16)}
FRAME = LocalFrame((39.64, -74.76))
TIME = datetime(2026, 6, 20, 16, tzinfo=UTC)
METHOD = Method(BLUEBERRY.name, Region.CROP, "no model", None, 0.0, "none")
CARD = Path("card")

Place = tuple[int, int]


@dataclass(frozen=True)
class CountedField:
    """Arrays of rows by planting places; a gap holds no berries. The rows run north."""

    berries: np.ndarray
    seen: np.ndarray
    has_trend: bool
    ground: shapely.Geometry | None = None
    """Its outline, if that is not the arrays' rectangle."""

    @cached_property
    def farm(self) -> Field:
        rows, places = self.berries.shape
        ground = self.ground or shapely.box(0, 0, places * BUSH_SPACING_M, rows * ROW_SPACING_M)
        block = Block("Field", ground.area, Outline.of(ground, FRAME), 0.0, ROW_SPACING_M, BUSH_SPACING_M)
        return Field("Field", (block,))

    @cached_property
    def inside(self) -> np.ndarray:
        """Which of the arrays' places are in the block. A stand count leaves out the others."""
        if not self.ground:
            return np.ones(self.berries.shape, bool)
        rows, places = np.indices(self.berries.shape) + 0.5
        return shapely.contains_xy(self.ground, places * BUSH_SPACING_M, rows * ROW_SPACING_M)


@dataclass(frozen=True)
class Found:
    """What a faultless flight would record at one sample."""

    bushes: list[Place]
    in_view: np.ndarray
    """Whether each planting place of its stand count holds a plant."""
    neighbours_m: tuple[float | None, float | None] = (None, None)


def lognormal(rng: np.random.Generator, spread: float, shape: tuple[int, ...]) -> np.ndarray:
    """With a mean of 1 and `spread` as its coefficient of variation."""
    sigma = np.sqrt(np.log1p(spread**2))
    return rng.lognormal(-(sigma**2) / 2, sigma, shape)


def make_field(seed: int) -> CountedField:
    """2 to 15 % gaps in runs, with stronger bushes beside them. Odd seeds have trends and patches."""
    rng = np.random.default_rng([seed, 0])
    shape = int(rng.integers(40, 80)), int(rng.integers(100, 200))
    starts = rng.random(shape) < rng.uniform(0.02, 0.15) / 1.6
    gaps = starts.copy()
    for length in (1, 2):
        starts = starts & (rng.random(shape) < 0.42)
        gaps |= np.roll(starts, length, axis=1)
    beside_gap = np.roll(gaps, 1, axis=1) | np.roll(gaps, -1, axis=1)
    berries = 2900 * lognormal(rng, rng.uniform(0.22, 0.40), shape) * (1 + 0.2 * beside_gap) * ~gaps
    if has_trend := bool(seed % 2):
        across, along = np.meshgrid(*(np.linspace(-1, 1, side) for side in shape), indexing="ij")
        slope, waves, phase = rng.uniform(-0.4, 0.4, 2), rng.uniform(2, 6, 2), rng.uniform(0, 2 * np.pi, 2)
        patches = np.sin(waves[0] * across + phase[0]) * np.sin(waves[1] * along + phase[1])
        berries *= np.exp(slope[0] * across + slope[1] * along + 0.3 * patches)
    seen = berries / rng.uniform(2.3, 3.7) * lognormal(rng, rng.uniform(0.25, 0.40), shape)
    return CountedField(berries.round(), seen.round(), has_trend)


def fly(field: CountedField, sampling: str, samples: int, seed: int) -> tuple[Surveys, dict[Bush, float]]:
    return fly_design(field, Design(sampling, GRIDS[samples]), seed)


def fly_design(field: CountedField, design: Design, seed: int) -> tuple[Surveys, dict[Bush, float]]:
    """The product's survey of a flight of its own plan, and the true berries on each bush in it."""
    farm = field.farm
    grounds = [farm.blocks[0].outline.shape(farm.frame)]
    plan = draw_survey(farm, grounds, design.sampling, design.size, seed, design.stretch_m)
    living, entries, photos, counts, truths = field.berries > 0, [], [], {}, {}
    for sample in plan.samples:
        found = _visit(living, field.inside, sample)
        centres_m = (np.reshape(found.bushes, (-1, 2))[:, ::-1] + 0.5) * (BUSH_SPACING_M, ROW_SPACING_M)
        positions = FRAME.latlon_from_ne(centres_m).tolist()
        for number, (at, position) in enumerate(zip(found.bushes, positions, strict=True), 1):
            name = f"{seed}-{sample.id}-{number}"
            entry = PhotoTaken(
                sample=sample.id,
                time=TIME,
                bush=number,
                box_px=(0, 0, 1, 1),
                image_size_px=(1, 1),
                position=tuple(position),
                side=sample.side,
                pitch_deg=-45,
                neighbours_m=found.neighbours_m,
            )
            photos.append(CardPhoto(CardFile(CARD, CARD / name), Metadata(), plan, entry))
            counts[photos[-1].file] = FileCount(PhotoCount(by_class=(field.seen[at], 0)), name)
            truths[name] = field.berries[at]
        entries += [
            StandCount(sample=sample.id, time=TIME, places=found.in_view.size, living=found.in_view.sum()),
            SampleEnded(sample=sample.id, time=TIME, outcome="captured" if found.bushes else "no bush"),
        ]
    views = make_views(photos, {}, Counts(METHOD, counts), farm, (), {}, BLUEBERRY)
    surveys = group_into_surveys(views, [FlightRecord(plan, tuple(entries))], farm, BLUEBERRY)
    return surveys, {bush: truths[bush.first.sha256] for bush in surveys.bushes}


def _visit(living: np.ndarray, inside: np.ndarray, sample: Sample) -> Found:
    ends = FRAME.ne_from_latlon([sample.point, sample.end or sample.point]) / (BUSH_SPACING_M, ROW_SPACING_M)
    (place_at, row_at), (end_at, _) = ends.clip(0, np.subtract(living.shape[::-1], 1e-6)).tolist()
    if sample.end:
        row, passed = int(row_at), range(round(place_at), round(end_at))
        return Found([(row, place) for place in passed if living[row, place]], living[row, passed])
    top, left = max(int(row_at) - 2, 0), max(int(place_at) - 6, 0)
    rows, places = np.nonzero(living[top : int(row_at) + 3, left : int(place_at) + 7])
    rows, places = rows + top, places + left
    nearest = np.hypot(
        (rows + 0.5 - row_at) * ROW_SPACING_M, (places + 0.5 - place_at) * BUSH_SPACING_M
    ).argmin()
    row, place = int(rows[nearest]), int(places[nearest])
    sides = living[row, :place][::-1], living[row, place + 1 :]
    neighbours_m = tuple(
        BUSH_SPACING_M * (1 + (side.argmax() if side.any() else len(side))) for side in sides
    )
    window = int(row_at), slice(max(int(place_at) - 2, 0), int(place_at) + 3)
    return Found([(row, place)], living[window][inside[window]], neighbours_m)


def pick(surveys: Surveys, truths: dict[Bush, float], picks: int) -> Calibration:
    """Strips the bushes that edge-count would ask for."""
    picked = {bush: Picked(truths[bush]) for bush in draw_from(surveys.by_block_and_date, picks)}
    return calibrate(surveys, check_picks(picked, BLUEBERRY).usable, METHOD, BLUEBERRY, ())[0]


def total_berries(surveys: Surveys, calibration: Calibration | None) -> Estimate:
    """With no calibration, the berries seen are taken as all that there are."""
    options = PvrOptions(picked=Path("picks")) if calibration else PvrOptions(pvr=1.0)
    calibrations, settings = [calibration] if calibration else [], CountSettings(BLUEBERRY)
    choices = choose_pvrs(surveys.by_block_and_date, calibrations, options, METHOD, settings)
    return forecast_farm(surveys, choices, (), BLUEBERRY).crop.berries
