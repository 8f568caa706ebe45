"""Choosing how to sample a field: the design that is expected to give the least error for its batteries."""

from dataclasses import dataclass, replace
from statistics import fmean

from edge.common.errors import InputError
from edge.estimate.precision import GAP_SHARE, expected_margin
from edge.field.model import Field
from edge.field.survey import MAX_SAMPLES, Sampling
from mission.plan.plan import ONE_SIDE_ONLY, Design, Plan, Planner, default_size
from mission.plan.sampling import LEAST_CELL_ROWS, MIN_STRATA
from mission.plan.sites import can_see_both_sides

ADVISED_PICKS = 10
STRETCHES_M = (5.0, 8.0, 12.0, 16.0, 20.0, 25.0)
STAND_PLACES_AT_A_POINT = 4
LEAST_ROWS_A_BLOCK = 4
"""With fewer, a block's own interval is too wide to be of use."""
AS_GOOD = 1.02
"""Margins this near the least are within the guesses behind them, and more bushes make a better map."""
TRIAL_SEED = 0
"""Designs are compared on a draw of their own, so that the choice does not favour a sample that is quick."""
TRIALS, FULL = 3, 0.97
"""The search for a number of samples ends after so many tries, or once they use this share of the time."""
SPARE = 0.98
"""The share of the batteries that the trial draw may use, so that most other draws fit too."""


@dataclass(frozen=True)
class Outlook:
    """What a plan is expected to give."""

    samples: int
    stretch_m: float
    """The mean; 0 for points."""
    both_sides: bool
    bushes: float
    photos: float
    picks: int
    margin: float
    """At 95 %, as a share of the yield."""
    enough_in_each_block: bool

    @classmethod
    def of(cls, plan: Plan) -> "Outlook":
        sites = plan.sites.values()
        places = sum(site.places for site in sites)
        by_row, both_sides = plan.survey.sampling == "row", fmean(site.both_sides for site in sites) >= 0.5
        bushes = max(places * (1 - GAP_SHARE * by_row), len(sites))
        stand_places = places if by_row else STAND_PLACES_AT_A_POINT * len(sites)
        picks = min(ADVISED_PICKS, round(bushes))
        margin = expected_margin(
            len(sites), picks, bushes / len(sites), 1 + both_sides, stand_places * _counts_gaps(plan)
        )
        photos = bushes / places * sum((1 + site.both_sides) * site.places for site in sites)
        stretch_m = fmean(site.length_m for site in sites)
        enough = not by_row or len(sites) >= LEAST_ROWS_A_BLOCK * len(plan.survey.field.blocks)
        return cls(len(sites), stretch_m, both_sides, bushes, photos, picks, margin, enough)


@dataclass(frozen=True)
class Choice:
    """The plan of the best design, and the best of each other kind for the same batteries."""

    design: Design
    plan: Plan
    others: tuple[Outlook, ...]


def choose_plan(
    field: Field,
    sampling: Sampling | None = None,
    both_sides: bool | None = None,
    batteries: int | None = None,
    seed: int = 1,
) -> Choice:
    """What is None is chosen. The batteries are by default as many as 40 point samples would take."""
    planner = Planner(field)
    points = Design("point", min(default_size(field, "point"), _most_samples(planner, "point")))
    straight = planner.in_open_air()
    routed = planner.plan(points, TRIAL_SEED)
    detours = _batteries_used(routed) / _batteries_used(straight.plan(points, TRIAL_SEED))
    batteries = batteries or len(routed.sorties)
    budget = (batteries - 1 + SPARE) / detours
    kinds = [Design("point", 0), Design("row", 0)]
    if any(map(can_see_both_sides, planner.geometries)):
        kinds.append(Design("row", 0, both_sides=True))
    elif both_sides:
        raise InputError(ONE_SIDE_ONLY)
    best = dict(found for kind in kinds if (found := _best_of_kind(straight, kind, budget)))
    allowed = [
        design
        for design in best
        if sampling in (None, design.sampling) and both_sides in (None, design.both_sides)
    ]
    if not allowed:
        raise InputError(
            f"{MIN_STRATA} such samples in each block take more than {batteries} "
            f"{'battery' if batteries == 1 else 'batteries'}; give more --batteries."
        )
    thorough = [design for design in allowed if best[design].enough_in_each_block]
    chosen = min(thorough or allowed, key=lambda design: best[design].margin)
    others = tuple(outlook for design, outlook in best.items() if design is not chosen)
    return Choice(*_fitted(planner, chosen, batteries, seed), others)


def _best_of_kind(planner: Planner, kind: Design, budget: float) -> tuple[Design, Outlook] | None:
    found, samples = {}, default_size(planner.field, kind.sampling)
    for stretch_m in STRETCHES_M if kind.sampling == "row" else (None,):
        if filled := _filling(planner, replace(kind, stretch_m=stretch_m), samples, budget):
            samples = len(filled.sites)
            found[replace(kind, size=samples, stretch_m=stretch_m)] = Outlook.of(filled)
    designs = [design for design in found if found[design].enough_in_each_block] or list(found)
    if not designs:
        return None
    least = min(found[design].margin for design in designs)
    as_good = (design for design in designs if found[design].margin <= AS_GOOD * least)
    best = max(as_good, key=lambda design: found[design].bushes)
    return best, found[best]


def _filling(planner: Planner, design: Design, guess: int, budget: float) -> Plan | None:
    """The trial plan with about the most samples that `budget` batteries can fly, if any can."""
    fewest, most = MIN_STRATA * len(planner.field.blocks), _most_samples(planner, design.sampling)
    fitting, trials = None, 0
    while fewest <= most and (trials < TRIALS or not fitting):
        samples, trials = min(max(guess, fewest), most), trials + 1
        try:
            plan = planner.plan(replace(design, size=samples), TRIAL_SEED)
        except InputError:  # a sample is too long for one battery, or a block too small for so many
            guess = most = samples // 2
            continue
        used = _batteries_used(plan) / budget
        if FULL <= used <= 1:
            return plan
        if used <= 1:
            fitting, fewest = plan, samples + 1
        else:
            most = samples - 1
        guess = round(samples / used)
    return fitting


def _batteries_used(plan: Plan) -> float:
    return len(plan.sorties) - 1 + plan.sorties[-1].duration_s / plan.survey.field.flight.battery_time_s


def _fitted(planner: Planner, design: Design, batteries: int, seed: int) -> tuple[Design, Plan]:
    """The user's own draw, with fewer samples for as long as its route is too long."""
    fewest = MIN_STRATA * len(planner.field.blocks)
    while True:
        plan = planner.plan(design, seed)
        if len(plan.sorties) <= batteries or len(plan.sites) == fewest:
            return design, plan
        design = replace(design, size=max(int(SPARE * len(plan.sites)), fewest))


def _most_samples(planner: Planner, sampling: Sampling) -> int:
    cells = sum(
        ground.area / (LEAST_CELL_ROWS[sampling] * max(each.block.row_spacing_m, each.spacing_m)) ** 2
        for each, ground in zip(planner.geometries, planner.grounds, strict=True)
    )
    return max(min(int(cells), MAX_SAMPLES), MIN_STRATA * len(planner.grounds))


def _counts_gaps(plan: Plan) -> bool:
    """Whether the number of bushes will rest on the flight's stand counts."""
    field = plan.survey.field
    can_count = not plan.manual and field.camera.mount != "fixed"
    return can_count and any(not block.bushes and not block.hedge for block in field.blocks)
