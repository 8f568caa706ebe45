"""Samples in metres, and how long each takes to fly. The planner and the controller share these."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import shapely

from edge.field.geometry import GPS_ERROR_M, Geometry
from edge.field.model import FlightSettings
from edge.field.survey import Side, Survey
from mission.places import Place, places_from_ne
from mission.plan.transit import PLANTED_SLOPE, safe_speed_m_s

TAKEOFF_S = 15.0
"""With the check of the camera."""
ROW_CHECK_S = 9.0
"""Once a block in each sortie."""
POINT_SAMPLE_S = 10.0
LANDING_SPEED_M_S = 0.5
LANDING_WAIT_S = 10.0
ROW_SAMPLE_S = 9.0
"""Besides flying along the row: lining up, finding the first bush, and going down to it and up again."""
CROSSING_S = 5.0
"""From the last photo on one side of a row to the first on the other."""
OVERFLY_SPEEDS_M_S = (2.0, 3.0)


@dataclass(frozen=True)
class Site:
    """One sample of the plan, in metres of the field's frame."""

    id: int
    point: Place
    end: Place | None
    side: Side
    geometry: Geometry
    strip: tuple[Place, ...] = ()
    both_sides: bool = False
    backwards: bool = False
    """`point` and `end` have changed places, so the pass runs against the block's row bearing."""

    @cached_property
    def along(self) -> complex:
        return -self.geometry.along if self.backwards else self.geometry.along

    @property
    def entry_point(self) -> Place:
        """Where the drone arrives: a row is flown over from its far end, then photographed."""
        return self.point if self.end is None else self.end

    @property
    def exit_point(self) -> Place:
        return self.point if self.both_sides else self.entry_point

    @property
    def middle(self) -> Place:
        """Half-way from where the drone arrives to where it leaves."""
        return (self.entry_point + self.exit_point) / 2

    @cached_property
    def reversed(self) -> "Site":
        """The same stretch of row, flown from its other end."""
        return replace(self, point=self.entry_point, end=self.point, backwards=not self.backwards)

    @cached_property
    def way_back(self) -> "Site":
        """The pass back along the other side of the row."""
        return replace(self.reversed, side="left" if self.side == "right" else "right")

    @property
    def length_m(self) -> float:
        return abs(self.entry_point - self.point)

    @property
    def places(self) -> float:
        """The planting places, or lengths of hedge, that it photographs."""
        return max(self.length_m / self.geometry.spacing_m, 1)

    @property
    def duration_s(self) -> float:
        if self.end is None:
            return POINT_SAMPLE_S
        overfly_s = self.length_m / overfly_speed_m_s(self.geometry, self.geometry.field.flight.height_m)
        pass_s = self.length_m / self.geometry.pass_speed_m_s
        return ROW_SAMPLE_S + overfly_s + pass_s + self.both_sides * (CROSSING_S + pass_s)

    def on(self, geometry: Geometry) -> "Site":
        """The same sample, in rows that were measured to lie differently."""
        turn = geometry.along / self.geometry.along
        end = None if self.end is None else self.point + self.length_m * self.along * turn
        return replace(self, end=end, geometry=geometry)

    def facing(self, side: Side) -> complex:
        return self.geometry.along * (1j if side == "left" else -1j)

    def on_row(self, place: Place) -> complex:
        """Metres along the row from the point, and to its right."""
        return (place - self.point) / self.along

    def is_inside(self, place: Place, way: complex) -> bool:
        """Whether the block goes on beyond the place, that way, by more than GPS error."""
        beyond = place + 2 * GPS_ERROR_M * way
        return bool(shapely.contains_xy(self.geometry.surroundings, beyond.real, beyond.imag))


def sites_of(survey: Survey) -> dict[int, Site]:
    field, samples = survey.field, survey.samples
    points = places_from_ne(field.frame.ne_from_latlon([sample.point for sample in samples]))
    ends = places_from_ne(field.frame.ne_from_latlon([sample.end or sample.point for sample in samples]))
    geometries = {block.name: Geometry(field, block) for block in field.blocks}
    sites = {}
    for sample, point, end in zip(samples, points, ends, strict=True):
        geometry = geometries[survey.stratum_of(sample.id).block]
        strip = tuple(places_from_ne(field.frame.ne_from_latlon(sample.strip))) if sample.strip else ()
        both_sides = survey.both_sides and bool(sample.end) and can_see_both_sides(geometry)
        sites[sample.id] = Site(
            sample.id, point, end if sample.end else None, sample.side, geometry, strip, both_sides
        )
    return sites


def can_see_both_sides(geometry: Geometry) -> bool:
    """The two sides are joined by keeping one bush in view while the drone crosses the row.

    A hedge has no such bush, and a fixed camera can't follow one.
    """
    return not geometry.block.hedge and geometry.field.camera.mount != "fixed"


def turned_for_route(home: Place, sites: Sequence[Site]) -> list[Site]:
    """Sites in flying order. Each that is left at its other end is turned the way that shortens the legs."""
    turned, at = [], home
    for site, onward in zip(sites, [*(each.middle for each in sites[1:]), home], strict=False):
        ways = (site, site.reversed) if site.both_sides else (site,)
        legs_m = [abs(way.entry_point - at) + abs(onward - way.exit_point) for way in ways]
        turned.append(ways[legs_m.index(min(legs_m))])
        at = turned[-1].exit_point
    return turned


def overfly_speed_m_s(geometry: Geometry, height_m: float) -> float:
    slowest_m_s, fastest_m_s = OVERFLY_SPEEDS_M_S
    safe_m_s = safe_speed_m_s(height_m - geometry.block.canopy_height_m, PLANTED_SLOPE)
    return min(max(safe_m_s, slowest_m_s), fastest_m_s, geometry.field.flight.speed_m_s)


def landing_s(flight: FlightSettings) -> float:
    return LANDING_WAIT_S + flight.height_m / LANDING_SPEED_M_S
