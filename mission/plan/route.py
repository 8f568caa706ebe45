"""The order of the samples, and their split into one sortie a battery."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge.common.errors import InputError
from edge.field.model import FlightSettings
from edge.vision.camera import Floats
from mission.places import Place
from mission.plan.airspace import Airspace
from mission.plan.sites import ROW_CHECK_S, TAKEOFF_S, Site, landing_s
from mission.plan.transit import transit_s

Indices = NDArray[np.intp]
Distances = Callable[[Indices, Indices], Floats]

MAX_ROUTED_PLACES = 300
"""With more, samples are so close together that straight lines order them just as well."""
MAX_REVERSED = 400


@dataclass(frozen=True)
class Sortie:
    samples: tuple[int, ...]
    duration_s: float


def short_order(home: Place, sites: list[Site], airspace: Airspace) -> list[Site]:
    """Nearest neighbour first, then 2-opt."""
    places = np.array([home, *(site.middle for site in sites)])
    routed_m = airspace.distances_m(places.tolist()) if len(places) <= MAX_ROUTED_PLACES else None

    def distances_m(starts: Indices, ends: Indices) -> Floats:
        return np.abs(places[starts] - places[ends]) if routed_m is None else routed_m[starts, ends]

    visited, left = [0], np.arange(1, len(places))
    while len(left):
        nearest = distances_m(np.array(visited[-1]), left).argmin()
        visited.append(int(left[nearest]))
        left = np.delete(left, nearest)
    tour = np.array([*visited, 0])
    while _untangle(tour, distances_m):
        pass
    return [sites[index - 1] for index in tour[1:-1]]


def _untangle(tour: Indices, distances_m: Distances) -> bool:
    """Reverse each stretch that shortens the tour; whether that gained enough to try again."""
    legs_m = distances_m(tour[:-1], tour[1:])
    before_m = legs_m.sum()
    for first in range(1, len(tour) - 2):
        ahead = tour[first : first + MAX_REVERSED]
        joins_m = distances_m(tour[first - 1], ahead[:-1]) + distances_m(tour[first], ahead[1:])
        gains_m = legs_m[first - 1] + legs_m[first : first + len(joins_m)] - joins_m
        if gains_m.max() > 1e-6:
            stop = first + int(gains_m.argmax()) + 1
            tour[first:stop] = tour[first:stop][::-1].copy()
            legs_m[first - 1 : stop] = distances_m(tour[first - 1 : stop], tour[first : stop + 1])
    return bool(legs_m.sum() < 0.995 * before_m)


def split_sorties(home: Place, sites: list[Site], airspace: Airspace, flight: FlightSettings) -> list[Sortie]:
    def leg_s(start: Place, end: Place) -> float:
        return transit_s(start, airspace.route(start, end) or (), flight)

    sorties: list[Sortie] = []
    at, spent_s, checked = home, TAKEOFF_S, set[str]()
    for site in sites:
        block, back_s = site.geometry.block.name, leg_s(site.exit_point, home) + landing_s(flight)
        spent_s += leg_s(at, site.entry_point) + site.duration_s + ROW_CHECK_S * (block not in checked)
        checked.add(block)
        if sorties and spent_s + back_s <= flight.battery_time_s:
            sorties[-1] = Sortie((*sorties[-1].samples, site.id), spent_s + back_s)
        else:
            spent_s = TAKEOFF_S + leg_s(home, site.entry_point) + ROW_CHECK_S + site.duration_s
            checked = {block}
            sorties.append(Sortie((site.id,), spent_s + back_s))
        if spent_s + back_s > flight.battery_time_s:
            raise InputError(
                f"sample {site.id} alone takes {(spent_s + back_s) / 60:.1f} min from home and back, "
                "more than battery_time; move home nearer, or use more samples so that rows are shorter."
            )
        at = site.exit_point
    return sorties
