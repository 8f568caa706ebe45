"""The yield from 200 photographed bushes and 10 picks, against picking 10 bushes alone.

python benchmarks/drone_against_picking.py [--surveys 400] [--real florida.csv] [--renders FOLDER]

Blocks are rendered and counted once, which takes about 12 minutes of one core, and kept. Each survey draws
its bushes from one block, and goes through edge-count's own stages from the counts on.
"""

import argparse
import csv
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely

from benchmarks.counted_fields import CARD, FRAME, METHOD, TIME
from edge.calibration.calibration import Calibration, Picked
from edge.calibration.choice import PvrOptions, choose_pvrs
from edge.calibration.conditions import leave_out_unlike
from edge.calibration.farm import forecast_farm
from edge.calibration.file import calibrations_json
from edge.calibration.fitting import calibrate
from edge.calibration.forecast import Forecast
from edge.calibration.outliers import check_picks
from edge.calibration.to_pick import draw_from
from edge.calibration.update import with_stored_picks
from edge.card.find import CardFile
from edge.card.metadata import Metadata
from edge.card.photos import CardPhoto, read_cards
from edge.card.record import PhotoTaken
from edge.common.weights import Weights
from edge.estimate.uncertain import Estimate
from edge.field.model import Block, Field
from edge.field.outline import Outline
from edge.photos.blueberry import BLUEBERRY
from edge.photos.cache import Cache
from edge.photos.counts import Counts, FileCount, count_photos
from edge.photos.method import CountSettings
from edge.photos.one_photo import PhotoCount
from edge.surveys.bushes import Bush
from edge.surveys.grouping import group_into_surveys
from edge.surveys.survey import Surveys
from edge.surveys.views import make_views
from mission.plan.sampling import draw_survey
from sim.learning.blocks import DEFAULT_FOLDER, RenderedBlock, card_of, views_of

PHOTOGRAPHED, PICKS, NEW_PICKS = 200, 10, 3
UNEVEN = (RenderedBlock(9000, 100, sides=2), RenderedBlock(9001, 100), RenderedBlock(9002, 100))
DENSE = tuple(RenderedBlock(9100 + number, 80, density=1.4) for number in range(3))
OTHER_LOOKS = tuple(
    RenderedBlock(9200 + number, 40, density_spread=spread, varied=True)
    for number, spread in enumerate((0.0, 0.4, 0.2))
)
SETTINGS = CountSettings(BLUEBERRY)
GROUND = shapely.box(0, 0, 200, 100)
FARM = Field("Farm", (Block("Block", GROUND.area, Outline.of(GROUND, FRAME), 0.0, 3.0, 1.0, bushes=1),))
"""With one bush, so that its yield is the mean bush's."""
PLAN = draw_survey(FARM, [FARM.blocks[0].outline.shape(FARM.frame)], "point", (10, PHOTOGRAPHED // 10), 0)


@dataclass(frozen=True, eq=False)
class KnownBush:
    """A bush whose photos have been counted, and whose berries are known."""

    counts: tuple[PhotoCount, ...]
    berries: float
    ripe: float
    side: str = "left"


def rendered(block: RenderedBlock, folder: Path, weights: Weights) -> list[KnownBush]:
    views = list(views_of(block, folder))
    photos, settings = read_cards([card_of(block, folder)]).photos, replace(SETTINGS, weights=weights)
    counts = count_photos(photos, {}, settings, Cache(folder / "counts"), workers=1).by_file
    by_name = {file.path.name: each.count for file, each in counts.items() if not each.count.reason}
    known = []
    for first in (view for view in views if view.is_first_side and view.path.name in by_name):
        own = [by_name.get(view.path.name) for view in views if view.bush is first.bush]
        berries, side = first.bush.berries, "left" if first.bush.index % 2 else "right"
        known.append(
            KnownBush(tuple(filter(None, own)), berries, berries * first.orchard.look.ripe_share, side)
        )
    return known


def real(path: Path) -> list[KnownBush]:
    with path.open(encoding="utf-8") as file:
        return [
            KnownBush(
                (PhotoCount(by_class=(int(row["seen_green"]), int(row["seen_blue"]))),),
                float(row["picked"]),
                float(row["picked_blue"]),
            )
            for row in csv.DictReader(file)
        ]


def fly(
    bushes: Sequence[KnownBush], sides: int, rng: np.random.Generator
) -> tuple[Surveys, dict[Bush, KnownBush]]:
    photos, counts, truths = [], {}, {}
    for sample in PLAN.samples:
        bush = bushes[rng.integers(len(bushes))]
        for count, side in zip(
            bush.counts[:sides], sorted(("left", "right"), key=bush.side.__ne__), strict=False
        ):
            name = rng.bytes(8).hex()
            entry = PhotoTaken(
                sample=sample.id,
                time=TIME,
                box_px=(0, 0, 1, 1),
                image_size_px=(1, 1),
                position=sample.point,
                side=side,
                pitch_deg=-45,
            )
            photos.append(CardPhoto(CardFile(CARD, CARD / name), Metadata(), PLAN, entry))
            counts[photos[-1].file], truths[name] = FileCount(count, name), bush
    views = make_views(photos, {}, Counts(METHOD, counts), FARM, (), {}, BLUEBERRY)
    surveys = group_into_surveys(views, [], FARM, BLUEBERRY)
    return surveys, {bush: truths[bush.first.sha256] for bush in surveys.bushes}


def pick(surveys: Surveys, truths: dict[Bush, KnownBush], count: int) -> Calibration:
    drawn = draw_from(surveys.by_block_and_date, count)
    picked = {bush: Picked(truths[bush].berries, truths[bush].ripe) for bush in drawn}
    return calibrate(surveys, check_picks(picked, BLUEBERRY).usable, METHOD, BLUEBERRY, ())[0]


def forecast(surveys: Surveys, calibration: Calibration) -> Forecast:
    choices = choose_pvrs(
        surveys.by_block_and_date, [calibration], PvrOptions(Path("picks")), METHOD, SETTINGS
    )
    return forecast_farm(leave_out_unlike(surveys, choices.by_survey), choices, (), BLUEBERRY).latest[0]


def scored(estimate: Estimate, truth: float) -> tuple[float, bool, float]:
    low, high = estimate.interval
    return estimate.value / truth - 1, low <= truth <= high, estimate.margin


def rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def shown(scores: Sequence[tuple[float, bool, float]]) -> str:
    errors, covered, margins = np.array(scores).T
    interval = f"±{np.median(margins):.0%} covers {covered.mean():.1%}"
    return f"RMS error {rms(errors):.1%}, bias {errors.mean():+.1%}, {interval}"


def with_own_picks(title: str, blocks: Sequence[Sequence[KnownBush]], surveys: int, sides: int = 1) -> None:
    rng, yields, ripes, rows = np.random.default_rng(0), [], [], []
    for number in range(surveys):
        bushes = blocks[number % len(blocks)]
        berries = np.array([bush.berries for bush in bushes])
        flown, truths = fly(bushes, sides, rng)
        calibration = pick(flown, truths, PICKS)
        result = forecast(flown, calibration)
        yields.append(scored(result.crop.berries, berries.mean()))
        ripes.append(scored(result.crop.ripe, np.mean([bush.ripe for bush in bushes])))
        # A copy of a picked bush is not an unpicked one.
        picked = {truths[flown.bush_by_sha256[each.photo_sha256s[0]]] for each in calibration.picks}
        others = [bush for bush in result.survey.bushes if truths[bush] not in picked]
        misses = [
            np.log(truths[bush].berries / result.berries_by_photo[bush.first.sha256]) for bush in others
        ]
        seen, held = np.array([(bush.seen, truths[bush].berries) for bush in flown.bushes]).T
        by_ratio = [
            held[at].sum() / seen[at].sum() * seen.mean() / berries.mean() - 1
            for at in (rng.choice(len(seen), PICKS, replace=False) for _ in range(10))
        ]
        alone = berries.std() / berries.mean() / PICKS**0.5
        rows.append((alone, rms(by_ratio), np.std(misses), np.log(berries).std()))
    alone, by_ratio, left, own = (rms(column) for column in np.transpose(rows))
    error = rms(np.array(yields)[:, 0])
    print(f"{title}: {shown(yields)}")
    print(f"  picking alone {alone:.1%}, so {error / alone:.2f} of it; a plain ratio {by_ratio:.1%}")
    print(f"  scatter left on unpicked bushes {left:.3f} of their own {own:.3f}, which is {left / own:.2f}")
    print(f"  ripe berries: {shown(ripes)}", flush=True)


def reused(
    title: str, made_on: Sequence[Sequence[KnownBush]], used_on: Sequence[Sequence[KnownBush]], surveys: int
) -> None:
    rng, as_it_is, updated, constant = np.random.default_rng(0), [], [], []
    pairs = [(first, second) for first in made_on for second in used_on if first is not second]
    with TemporaryDirectory() as folder:
        path = Path(folder) / "calibration.json"
        for number in range(surveys):
            first, second = pairs[number % len(pairs)]
            calibration, truth = pick(*fly(first, 1, rng), PICKS), np.mean([bush.berries for bush in second])
            flown, truths = fly(second, 1, rng)
            if not (result := forecast(flown, calibration)).crop:
                continue
            as_it_is.append(scored(result.crop.berries, truth))
            constant.append(calibration.pvr.ratio.value * result.seen_per_bush / truth - 1)
            path.write_bytes(calibrations_json([calibration]))
            joined = with_stored_picks([pick(flown, truths, NEW_PICKS)], flown, path, CARD, METHOD, SETTINGS)
            updated.append(scored(forecast(flown, joined.calibrations[0]).crop.berries, truth))
    if not as_it_is:
        print(f"{title}: no yield, as the photos are too unlike")
        return
    print(f"{title}: {shown(as_it_is)}; a constant PVR {rms(constant):.1%}")
    print(f"  no yield, as the photos are too unlike: {1 - len(as_it_is) / surveys:.0%}")
    print(f"  with {NEW_PICKS} new picks: {shown(updated)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--surveys", type=int, default=400)
    parser.add_argument("--renders", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--weights", type=Weights, default=Weights.STANDARD)
    parser.add_argument("--real", type=Path, help="a table of real bushes, to use in place of rendered ones")
    args = parser.parse_args()
    if args.real:
        with_own_picks("Real bushes", [real(args.real)], args.surveys)
        return
    uneven, dense, other_looks = (
        [rendered(block, args.renders, args.weights) for block in blocks]
        for blocks in (UNEVEN, DENSE, OTHER_LOOKS)
    )
    with_own_picks("Uneven canopy", uneven, args.surveys)
    for sides in (1, 2):
        with_own_picks(f"Its first block, sides: {sides}", uneven[:1], args.surveys // 2, sides)
    for block, bushes in zip(OTHER_LOOKS, other_looks, strict=True):
        with_own_picks(
            f"Another look, density spread {block.density_spread:.0%}", [bushes], args.surveys // 2
        )
    reused("Reused on dense canopy", uneven, dense, args.surveys)
    reused("Reused on a like block", uneven, uneven, args.surveys // 2)
    reused("Reused on other cultivars, light and ground", uneven, other_looks, args.surveys // 2)


if __name__ == "__main__":
    main()
