"""Amounts of fruit as text, in the user's units."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from edge.common.units import Units
from edge.estimate.crop import Crop
from edge.estimate.uncertain import Estimate
from edge.photos.fruit import Fruit


def rounded(value: float, figures: int = 3) -> str:
    """The value to no more figures than an estimate deserves."""
    places = figures - 1 - math.floor(math.log10(value)) if value > 0 else 0
    return f"{round(value, places):,.{max(places, 0)}f}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('sh') else 's'}"


def by_class(counts: Iterable[int], fruit: Fruit, between: str = ", ") -> str:
    return between.join(f"{count:,} {name}" for count, name in zip(counts, fruit.classes, strict=True))


def in_clusters(count: int | None) -> str:
    """What follows a number of berries, if their clusters are counted."""
    return f" in {plural(count, 'cluster')}" if count else ""


@dataclass(frozen=True)
class Figures:
    """A crop as text: by weight if it has one, else in berries. If it is uncalibrated, each is a range."""

    unit: str
    total: str
    span: str
    """The 95 % interval of a total that is a single figure; empty if it has none."""
    per_area: str
    per_bush: str
    ripe: str
    ripe_span: str
    to_come: str
    picked: str
    """What came off before the survey. It is empty if nothing did, and so are the two below."""
    season: str
    season_span: str


def figures(crop: Crop, units: Units, by_weight: bool = True) -> Figures:
    amount, ripe, picked, unit = crop.berries, crop.ripe, 0.0, "berries"
    if by_weight and crop.weight_kg:
        amount, unit = crop.weight_kg * (1 / units.mass_kg), units.mass
        ripe, picked = crop.ripe_kg * (1 / units.mass_kg), crop.picked_kg / units.mass_kg
    ripe_share = ripe.value / amount.value if amount.value else 0.0

    def span(part: Estimate, plus: float = 0.0) -> str:
        return " to ".join(rounded(bound + plus, 3 if crop.calibrated else 2) for bound in part.interval)

    def shown(part: Estimate, plus: float = 0.0) -> str:
        return rounded(part.value + plus) if crop.calibrated else span(part, plus)

    has_span = crop.calibrated and crop.interval_kind
    return Figures(
        unit,
        total=shown(amount),
        span=span(amount) if has_span else "",
        per_area=shown(amount * (units.area_m2 / crop.area_m2)),
        per_bush=shown(amount * (1 / crop.bushes)),
        ripe=shown(ripe),
        ripe_span=span(ripe) if has_span and ripe.value else "",
        to_come=shown(amount * (1 - ripe_share)),
        picked=rounded(picked) if picked else "",
        season=shown(amount, picked) if picked else "",
        season_span=span(amount, picked) if picked and has_span else "",
    )
