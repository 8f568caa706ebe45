"""Strata on a grid aligned with the rows, and one random sample in each."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from edge.common.errors import InputError
from edge.field.geometry import Geometry
from edge.field.model import Block, Field
from edge.field.outline import Outline
from edge.field.survey import MAX_SAMPLES, Sample, Sampling, Side, Stratum, Survey
from edge.vision.camera import Floats
from mission.places import latlons_from_places, ne_from_places

Grid = tuple[int, int]
"""Cells across the rows, then along them."""
Cell = tuple[Grid, shapely.Geometry]

MIN_STRATA = 2
"""In each block, so that its sampling error can be estimated."""
LEAST_CELL_ROWS = {"point": 1.2, "row": 2.0}
"""The width of a cell that we choose, in row spacings. In narrower ones, neighbours often draw one bush."""


def draw_survey(
    field: Field,
    grounds: list[shapely.Geometry],
    sampling: Sampling,
    size: Grid | int,
    seed: int,
    stretch_m: float | None = None,
    both_sides: bool = False,
) -> Survey:
    """`grounds` are the parts of the blocks that can be flown; `size` is each block's grid, or a total.

    A row sample is about `stretch_m` long, or by default crosses its cell.
    """
    wanted = size if isinstance(size, int) else math.prod(size) * len(grounds)
    if not (least := MIN_STRATA * len(grounds)) <= wanted <= MAX_SAMPLES:
        raise InputError(
            f"{wanted:,} samples were asked for; ask for {least} ({MIN_STRATA} a block) to {MAX_SAMPLES:,}."
        )
    rng, frame = np.random.default_rng(seed), field.frame
    counts = _shares(wanted, np.array([ground.area for ground in grounds]), MIN_STRATA)
    strata: list[Stratum] = []
    samples: list[Sample] = []
    for block, ground, count in zip(field.blocks, grounds, counts, strict=True):
        geometry = Geometry(field, block)
        along, turned = geometry.along, geometry.to_rows(ground)
        width_m = _cell_width_m(ground.area / count, block, stretch_m if sampling == "row" else None)
        cut = _equal_cells(turned, count, width_m) if isinstance(size, int) else _grid_cells(turned, size)
        cells, shapes = zip(*cut, strict=True)
        if ground.area / len(cells) < block.row_spacing_m * block.plant_spacing_m:
            raise InputError(
                f'block "{block.name}" has fewer bushes than {len(cells)} samples; ask for fewer.'
            )
        places, sides = [], list[Side]()
        for shape in shapes:
            places.append(_random_point(shape, rng))
            sides.append("left" if rng.random() < 0.5 else "right")
        ends = [places] if sampling == "point" else _rows_through(places, shapes, stretch_m)
        positions = zip(
            *(latlons_from_places([at * along for at in each], frame) for each in ends), strict=True
        )
        upright = geometry.from_rows(shapes)
        for cell, shape, side, (start, *end) in zip(cells, upright, sides, positions, strict=True):
            number = len(strata) + 1
            strata.append(Stratum(number, block.name, cell, shape.area, Outline.of(shape, frame)))
            samples.append(Sample(number, number, start, side, *end))
    return Survey(field, sampling, seed, tuple(strata), tuple(samples), both_sides)


def _shares(total: int, weights: Floats, least: int) -> list[int]:
    """Whole numbers in proportion to the weights, as nearly as `least` allows."""
    counts = np.full(len(weights), least)
    for _ in range(total - counts.sum()):
        counts[(weights / (counts + 0.5)).argmax()] += 1
    return [int(count) for count in counts]


def _grid_cells(ground: shapely.Geometry, grid: Grid) -> Iterator[Cell]:
    first_m, left_m, last_m, right_m = ground.bounds
    for across, band in enumerate(_slices(ground, np.linspace(left_m, right_m, grid[0] + 1), axis=1)):
        for along, cell in enumerate(_slices(band, np.linspace(first_m, last_m, grid[1] + 1), axis=0)):
            if cell.area > 0.01:
                yield (across, along), cell


def _cell_width_m(area_m2: float, block: Block, stretch_m: float | None) -> float:
    """Across the rows, of the squarest cell that is a whole number of stretches long."""
    side_m = math.sqrt(area_m2)
    if not stretch_m:
        return side_m
    length_m = stretch_m * max(round(side_m / stretch_m), 1)
    return max(area_m2 / length_m, min(side_m, LEAST_CELL_ROWS["row"] * block.row_spacing_m))


def _equal_cells(ground: shapely.Geometry, count: int, width_m: float) -> Iterator[Cell]:
    """Exactly `count` cells of equal area and about that width, in bands along the rows."""
    _, left_m, _, right_m = ground.bounds
    bands = min(count, max(1, round((right_m - left_m) / width_m)))
    counts = _shares(count, np.ones(bands), 1)
    for across, band in enumerate(_split(ground, counts, axis=1)):
        for along, cell in enumerate(_split(band, [1] * counts[across], axis=0)):
            yield (across, along), cell


def _split(shape: shapely.Geometry, weights: list[int], axis: int) -> list[shapely.Geometry]:
    trials_m = np.linspace(shape.bounds[axis], shape.bounds[axis + 2], 64 + 2 * len(weights))
    areas_m2 = np.cumsum([0, *shapely.area(_slices(shape, trials_m, axis))])
    shares = np.cumsum([0, *weights]) / sum(weights)
    return _slices(shape, np.interp(shares * areas_m2[-1], areas_m2, trials_m), axis)


def _slices(shape: shapely.Geometry, cuts_m: Floats, axis: int) -> list[shapely.Geometry]:
    boxes = np.tile(np.nan_to_num(shape.bounds) + np.array([-1, -1, 1, 1]), (len(cuts_m) - 1, 1))
    boxes[:, axis], boxes[:, axis + 2] = cuts_m[:-1], cuts_m[1:]
    # A buffer of nothing drops the lines and points that clipping leaves.
    return list(shapely.buffer(shapely.intersection(shape, shapely.box(*boxes.T)), 0))


def _random_point(shape: shapely.Geometry, rng: np.random.Generator) -> complex:
    while True:
        points = rng.uniform(shape.bounds[:2], shape.bounds[2:], (16, 2))
        if (inside := shapely.contains_xy(shape, *points.T)).any():
            return complex(*points[inside.argmax()])


def _rows_through(
    points: Sequence[complex], shapes: Sequence[shapely.Geometry], stretch_m: float | None
) -> list[list[complex]]:
    """The starts, then the ends, of the stretch of unbroken row that holds each point in its shape."""
    ne_m, lines = ne_from_places(points), shapely.bounds(shapes).reshape(-1, 2, 2)
    lines[..., 1] = ne_m[:, 1:]
    stretches, owners = shapely.get_parts(
        shapely.intersection(shapes, shapely.linestrings(lines)), return_index=True
    )
    nearest_first = np.lexsort([shapely.distance(stretches, shapely.points(ne_m)[owners]), owners])
    bounds = shapely.bounds(stretches[nearest_first[np.searchsorted(owners, np.arange(len(points)))]])
    starts_m, ends_m = bounds[:, 0], bounds[:, 2]
    if stretch_m:
        # Fixed pieces give every bush the same chance. A stretch centred on the point would miss the edges.
        pieces = np.maximum(np.round((ends_m - starts_m) / stretch_m), 1)
        lengths_m = (ends_m - starts_m) / pieces
        starts_m = starts_m + lengths_m * np.minimum((ne_m[:, 0] - starts_m) // lengths_m, pieces - 1)
        ends_m = starts_m + lengths_m
    return [(along_m + 1j * ne_m[:, 1]).tolist() for along_m in (starts_m, ends_m)]
