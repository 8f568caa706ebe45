"""How often each sampling design's 95 % interval holds the total of an orchard that was weighed in full.

    python benchmarks/real_orchards.py FOLDER [--draws 200] [--tiled]

FOLDER holds tab-separated files of row, col and yield, and perhaps year. Each plant is set out as a bush,
with the rows running either way. A photo is taken to give its plant's yield exactly, so that the interval is
for the sampling alone, with no error of a calibration to hide behind.

The orchards are so small that a survey sees much of each, which flatters the interval. --tiled repeats each
in mirror image until it covers about a hectare.
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shapely

from benchmarks.counted_fields import BUSH_SPACING_M, ROW_SPACING_M, CountedField, fly_design, total_berries
from mission.plan.design import LEAST_ROWS_A_BLOCK, choose_plan
from mission.plan.plan import Design

MEAN_BERRIES = 1000
HECTARE = (33, 100)
DESIGNS = {
    "40 points": Design("point", 40),
    "10 points": Design("point", 10),
    "12 rows": Design("row", 12),
    "4 stretches": Design("row", LEAST_ROWS_A_BLOCK, 8.0),
}
CHOSEN = "chosen rows"


def read_orchards(path: Path) -> Iterator[CountedField]:
    """For each year, with the rows running each way. A plant with no record is a gap."""
    years = defaultdict(dict)
    with path.open(newline="") as file:
        for line in csv.DictReader(file, delimiter="\t"):
            weight = 0 if line["yield"] == "NA" else float(line["yield"])
            years[line.get("year")][int(line["row"]), int(line["col"])] = weight
    for weights in years.values():
        places = np.array(list(weights))
        places -= places.min(axis=0)
        yield as_field(places, list(weights.values()))
        yield as_field(places[:, ::-1], list(weights.values()))


def as_field(places: np.ndarray, weights: list[float]) -> CountedField:
    berries = np.zeros(places.max(axis=0) + 1)
    berries[*places.T] = np.multiply(weights, MEAN_BERRIES / np.mean(weights))
    corners_m = places[:, ::-1] * (BUSH_SPACING_M, ROW_SPACING_M)
    cells = shapely.box(*corners_m.T, *(corners_m + np.array([BUSH_SPACING_M, ROW_SPACING_M])).T)
    # Small holes are gaps in the block, and not ground outside it.
    ground = shapely.union_all(cells).buffer(2, join_style="mitre").buffer(-2, join_style="mitre")
    return CountedField(berries, berries, has_trend=True, ground=ground.simplify(0.01))


def tiled(field: CountedField) -> CountedField | None:
    """None for an orchard that is not a rectangle."""
    if field.ground.area < 0.99 * field.ground.envelope.area:
        return None
    more = np.maximum(np.subtract(HECTARE, field.berries.shape), 0)
    berries = np.pad(field.berries, [(0, each) for each in more], "symmetric")
    return CountedField(berries, berries, has_trend=True)


def draws(field: CountedField, design: Design, seeds: range) -> Iterator[tuple[bool, float, float]]:
    """Whether the interval holds the truth, the estimate's error, and the margin. No yield is a miss."""
    truth = field.berries.sum()
    for seed in seeds:
        surveys, _ = fly_design(field, design, seed)
        if surveys.by_block_and_date[0].why_no_yield:
            yield False, np.nan, np.nan
            continue
        estimate = total_berries(surveys, None)
        low, high = estimate.interval
        yield low <= truth <= high, estimate.value / truth - 1, estimate.margin


def shown(results: list[tuple[bool, float, float]]) -> str:
    covered, errors, margins = np.array(results).T
    return (
        f"covers {covered.mean():6.1%} of {len(results)}, bias {np.nanmean(errors):+5.1%}, "
        f"RMS error {np.sqrt(np.nanmean(errors**2)):5.1%}, median margin {np.nanmedian(margins):5.1%}, "
        f"{np.isnan(errors).sum()} with no yield"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=200, help="of each design in each orchard")
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--tiled", action="store_true")
    args = parser.parse_args()
    pooled = defaultdict(list)
    for path in sorted(args.folder.glob("*.tsv")):
        results, fields, first = defaultdict(list), list(read_orchards(path)), args.first_seed
        for field in filter(None, map(tiled, fields)) if args.tiled else fields:
            seeds = range(first, first := first + args.draws // len(fields))
            chosen = choose_plan(field.farm, "row", batteries=1).design
            for name, design in (DESIGNS | {CHOSEN: chosen}).items():
                results[name] += draws(field, design, seeds)
        for name, own in results.items():
            print(f"{path.stem:20}{name:13}{shown(own)}", flush=True)
            pooled[name] += own
    for name, own in pooled.items():
        print(f"{'all':20}{name:13}{shown(own)}")


if __name__ == "__main__":
    main()
