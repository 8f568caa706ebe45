"""The answer in words, for the terminal and the report alike."""

from collections import Counter
from collections.abc import Iterator

from edge.calibration.file import HARVEST_NAME
from edge.calibration.forecast import Forecast
from edge.common.units import UNITS
from edge.estimate.crop import Crop
from edge.estimate.load import MIN_PICKS
from edge.estimate.precision import TARGET_MARGIN, Effort
from edge.estimate.uncertain import ErrorKind
from edge.photos.fruit import Fruit
from edge.report.caveats import caveats, warnings
from edge.report.figures import by_class, figures, in_clusters, plural
from edge.report.results import Results
from edge.report.when_to_pick import calendar_notes, next_picking_lines

ERROR_NAMES: dict[ErrorKind, str] = {
    "sampling": "from differences between {plants} (sampling)",
    "pvr": "in how much fruit the leaves hide (PVR)",
    "transfer": "in carrying a PVR to another block or date (transfer)",
    "stand": "in the count of gaps (stand)",
}
PVR_SOURCES = {
    "picked": "from picked {plants}",
    "calibration": "from a calibration",
    "harvest": "from the packer's weights",
    "given": "as given",
    "by block": "averaged over the blocks",
}


def error_shares(crop: Crop) -> dict[ErrorKind, float]:
    """Each kind of error's share of the variance, largest first."""
    if crop.interval_kind != "full" or not crop.berries.variance():
        return {}
    shares = {kind: crop.berries.variance(kind) / crop.berries.variance() for kind in ERROR_NAMES}
    return dict(sorted(shares.items(), key=lambda item: -item[1]))


def pvr_source(source: str, fruit: Fruit) -> str:
    return PVR_SOURCES[source].format(plants=fruit.plants)


def how_calibrated(forecast: Forecast, fruit: Fruit) -> str | None:
    """What its PVR rests on, and how each bush's berries were predicted."""
    if not (calibration := forecast.chosen and forecast.chosen.calibration):
        return None
    picked, others = f"picked {fruit.plant}", len(calibration.picks) - forecast.own_picks
    sources = [
        f"{plural(forecast.own_picks, picked)} of this survey" if forecast.own_picks else "",
        f"{plural(others, picked)} of other blocks or dates" if others else "",
        f"the harvest of {plural(len(calibration.harvests), 'block')}" if calibration.harvests else "",
    ]
    text = f"The PVR rests on {' and '.join(filter(None, sources))}."
    if len(calibration.picks) >= MIN_PICKS and fruit.pvr_by_canopy:
        clues = "count, canopy and size" if forecast.profile and forecast.profile.depth else "count"
        text += (
            f" A {fruit.plant}'s {clues} gave its picked berries to about {calibration.measured.scatter:.0%}."
        )
    return text


def advice(results: Results) -> str | None:
    """Which error dominates, and what would shrink it."""
    if not results.crop or not (shares := error_shares(results.crop)):
        return None
    kind, share = next(iter(shares.items()))
    target = f"±{TARGET_MARGIN:.0%}"
    margin, fruit = results.crop.berries.margin, results.fruit
    cause = ERROR_NAMES[kind].format(plants=fruit.plants)
    text = f"The margin is ±{margin:.0%}. The main error, {share:.0%} of it, is {cause}."
    if margin <= TARGET_MARGIN:
        return f"{text} That is within {target}."
    if not results.farm.efforts:
        return f"{text} More samples will not reach {target}; calibrate on more picked {fruit.plants}."
    ways = ", or ".join(_effort(each, fruit) for each in results.farm.efforts)
    text += f" To reach {target}, take about {ways}."
    if first := results.farm.first_update:
        text += f" Begin with the {first[0]} in to-pick.csv, which should give about ±{first[1]:.0%}."
    return text


def _effort(effort: Effort, fruit: Fruit) -> str:
    parts = [(effort.more_samples, "more sample"), (effort.more_picks, f"more picked {fruit.plant}")]
    return " and ".join(plural(count, noun) for count, noun in parts if count)


def answer_lines(results: Results) -> list[str]:
    first, fruit = warnings(results), results.fruit
    seen = by_class(results.seen.values(), fruit, " and ")
    lines = [
        *first,
        *_yield_lines(results),
        *_pvr_lines(results),
        advice(results),
        *next_picking_lines(results),
        *_harvest_lines(results),
        f"Counted {plural(len(results.counted), 'photo')} with {results.method.backend}: "
        f"{seen.removesuffix(' berries')} berries seen{in_clusters(results.clusters)}.",
        *(f"Skipped {count:,}: {reason}." for reason, count in skip_reasons(results).most_common()),
        *(line for line in caveats(results) if line not in first),
        *calendar_notes(results),
    ]
    # With no yield, the reason matters most.
    return sorted(
        (line for line in lines if line),
        key=lambda line: bool(results.crop) or not line.startswith("No yield"),
    )


def _yield_lines(results: Results) -> Iterator[str]:
    if not (crop := results.crop):
        return
    units, fruit = UNITS[results.field.units], results.fruit
    shown, kind = figures(crop, units), ", sampling only" if crop.interval_kind == "sampling only" else ""
    title = f"Still on the {fruit.plants}" if shown.picked else "Yield"
    if shown.picked:
        span = f" (95%{kind}: {shown.season_span})" if shown.season_span else ""
        yield f"Season's total: {shown.season} {shown.unit}{span}."
        yield f"Picked so far: {shown.picked} {shown.unit}."
    for each in dict.fromkeys([shown, figures(crop, units, by_weight=False)]):
        span = f" (95%{kind}: {each.span})" if each.span else ""
        yield (
            f"{title}: {each.total} {each.unit}{span}; {each.per_area} per {units.area}, {each.per_bush} "
            f"per {fruit.plant}."
        )
    if fruit.ripe_class is not None:
        span = f" (95%{kind}: {shown.ripe_span})" if shown.ripe_span else ""
        yield f"Ripe now: {shown.ripe} {shown.unit}{span}; still to come: {shown.to_come}."


def _pvr_lines(results: Results) -> Iterator[str]:
    (pvr, source), crop = results.farm.pvr, results.crop
    if pvr and crop and crop.calibrated:
        yield f"PVR: {pvr:.2f}, {pvr_source(source, results.fruit)}."
        return
    for each in results.calibrations:
        cultivar = f" of {each.cultivar}" if each.cultivar else ""
        yield f"PVR{cultivar}: {each.pvr.ratio.value:.2f}, {pvr_source('picked', results.fruit)}."


def _harvest_lines(results: Results) -> Iterator[str]:
    for score in results.harvest.scores:
        if score.error is not None:
            survey, miss = (
                score.forecast.survey,
                f"{abs(score.error):.0%} {'high' if score.error > 0 else 'low'}",
            )
            yield f"Harvest of {survey.block.name}: the forecast of {survey.date or 'the survey'} was {miss}."
    for each in results.harvest.calibrations:
        cultivar = f" of {each.cultivar}" if each.cultivar else ""
        yield f"The harvest{cultivar} gives a PVR of {each.pvr.ratio.value:.2f}, kept in {HARVEST_NAME}."


def skip_reasons(results: Results) -> Counter[str]:
    """How many photos were skipped for each reason, without the details that differ between them."""
    return Counter((view.reason or "").split(":")[0].split(" (")[0] for view in results.skipped)
