"""The plan: a Survey, the airspace round it and the sorties that fly it."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path

import shapely

from edge.common.errors import InputError
from edge.common.versioned_json import from_json
from edge.common.weights import Weights
from edge.field.frame import LatLon
from edge.field.geometry import Geometry
from edge.field.model import Field
from edge.field.outline import Outline
from edge.field.survey import PLAN_VERSION, Sampling, Survey
from mission.places import Place, latlon_from_place, place_from_latlon
from mission.plan.airspace import CORNER_ROOM_M, MARGIN_M, Airspace, leg
from mission.plan.checks import check_geometry
from mission.plan.route import Sortie, short_order, split_sorties
from mission.plan.sampling import MIN_STRATA, Grid, draw_survey
from mission.plan.sites import Site, can_see_both_sides, sites_of, turned_for_route

PLAN_NAME = "plan.json"
DEFAULT_SAMPLES = {"point": 40, "row": 12}
ONE_SIDE_ONLY = (
    "only rows of separate bushes can be photographed from both sides, and not by a fixed camera; "
    "leave out --sides 2."
)


@dataclass(frozen=True, kw_only=True)
class Plan:
    format: str = "berryscout plan"
    version: int = PLAN_VERSION
    manual: bool
    """Whether it is for a pilot or a drone's own app, and not for edge-fly."""
    drone: str | None = None
    home: LatLon
    sorties: tuple[Sortie, ...]
    fence: Outline
    no_fly: Outline
    survey: Survey

    @classmethod
    def of(
        cls,
        survey: Survey,
        airspace: Airspace,
        home: Place,
        sorties: Sequence[Sortie],
        manual: bool,
        drone: str | None = None,
    ) -> "Plan":
        frame = survey.field.frame
        return cls(
            # So that earlier releases refuse only what they would misread.
            version=PLAN_VERSION if drone or survey.both_sides else 1,
            manual=manual,
            drone=drone,
            home=latlon_from_place(home, frame),
            sorties=tuple(sorties),
            fence=Outline.of(airspace.fence, frame),
            no_fly=Outline.of(airspace.no_fly, frame),
            survey=survey,
        )

    def with_weights(self, weights: Weights | None) -> "Plan":
        """None keeps the field file's. The flight record carries them, so that the count uses them too."""
        field = replace(self.survey.field, weights=weights or self.survey.field.weights)
        return replace(self, survey=replace(self.survey, field=field))

    @cached_property
    def airspace(self) -> Airspace:
        frame = self.survey.field.frame
        return Airspace(self.fence.shape(frame), self.no_fly.shape(frame))

    @cached_property
    def sites(self) -> dict[int, Site]:
        """By sample, in flying order."""
        sites, home = sites_of(self.survey), place_from_latlon(self.home, self.survey.field.frame)
        in_order = [sites[sample] for sortie in self.sorties for sample in sortie.samples]
        return {site.id: site for site in turned_for_route(home, in_order)}

    @cached_property
    def straight_home_is_safe(self) -> bool:
        """From every sample, as RTL flies."""
        home = place_from_latlon(self.home, self.survey.field.frame)
        places = (place for site in self.sites.values() for place in (site.point, site.entry_point))
        return not self.no_fly.parts and all(self.airspace.allows(place, home) for place in places)

    @cached_property
    def paths(self) -> dict[Sortie, list[Place]]:
        """From home over each sample and back."""
        return {sortie: self._path(sortie) for sortie in self.sorties}

    def canopy_height_m(self, place: Place) -> float:
        """The tallest canopy of the blocks that a place may be in, given GPS error; 0 outside them all."""
        near = shapely.contains_xy([each.surroundings for each in self._geometries], place.real, place.imag)
        return max((each.block.canopy_height_m for each in compress(self._geometries, near)), default=0.0)

    def is_planted(self, start: Place, end: Place) -> bool:
        """Whether the whole of a leg is inside the blocks."""
        return bool(self._planted.covers(leg(start, end)))

    @cached_property
    def _geometries(self) -> list[Geometry]:
        return [Geometry(self.survey.field, block) for block in self.survey.field.blocks]

    @cached_property
    def _planted(self) -> shapely.Geometry:
        # A photo of an outer row is taken from just outside the outline.
        planted = shapely.union_all([each.shape for each in self._geometries]).buffer(1.0)
        shapely.prepare(planted)
        return planted

    def _path(self, sortie: Sortie) -> list[Place]:
        path = [place_from_latlon(self.home, self.survey.field.frame)]
        for site in map(self.sites.__getitem__, sortie.samples):
            path += self.airspace.route(path[-1], site.strip[0] if site.strip else site.entry_point) or ()
            path += site.strip[-1:] if site.end is None else [site.point, site.exit_point]
        return [*path, *(self.airspace.route(path[-1], path[0]) or ())]


@dataclass(frozen=True)
class Design:
    """How a field is sampled."""

    sampling: Sampling
    size: Grid | int
    """A grid for each block, or the number of samples in all."""
    stretch_m: float | None = None
    """About how long a row sample is; None from edge to edge of its cell."""
    both_sides: bool = False


class Planner:
    """A field that has been checked and fenced, on which any design can then be drawn and routed."""

    def __init__(self, field: Field, manual: bool = False) -> None:
        self.field, self._manual = field, manual
        self.geometries = [Geometry(field, block) for block in field.blocks]
        for geometry in self.geometries:
            check_geometry(geometry, manual)
        self._airspace = Airspace.around(field)
        self._home = home_of(field, self._airspace)
        self.grounds = [flyable_ground(geometry, self._airspace, self._home) for geometry in self.geometries]

    def in_open_air(self) -> "Planner":
        """The same with straight legs, which is far quicker among keep-outs. Only for timing a design."""
        planner = copy(self)
        planner._airspace = Airspace(self._airspace.fence.envelope, shapely.Polygon())
        return planner

    def plan(self, design: Design, seed: int) -> Plan:
        field, airspace, home = self.field, self._airspace, self._home
        if design.both_sides and not (
            design.sampling == "row" and any(map(can_see_both_sides, self.geometries))
        ):
            raise InputError(ONE_SIDE_ONLY)
        survey = draw_survey(
            field, self.grounds, design.sampling, design.size, seed, design.stretch_m, design.both_sides
        )
        sites = turned_for_route(home, short_order(home, list(sites_of(survey).values()), airspace))
        return Plan.of(
            survey, airspace, home, split_sorties(home, sites, airspace, field.flight), self._manual
        )


def make_plan(
    field: Field,
    sampling: Sampling = "point",
    size: Grid | int | None = None,
    seed: int = 1,
    manual: bool = False,
    stretch_m: float | None = None,
    both_sides: bool = False,
) -> Plan:
    """A plan of the given `Design`. `mission.plan.design.choose_plan` finds the best one."""
    size = default_size(field, sampling) if size is None else size
    return Planner(field, manual).plan(Design(sampling, size, stretch_m, both_sides), seed)


def default_size(field: Field, sampling: Sampling) -> int:
    return max(DEFAULT_SAMPLES[sampling], MIN_STRATA * len(field.blocks))


def read_plan(path: Path) -> Plan:
    """From the file, the folder that edge-plan wrote, or a card that holds one such folder."""
    if path.is_dir():
        found = [*path.glob(PLAN_NAME), *sorted(path.glob(f"[!.]*/{PLAN_NAME}"))]
        if len(found) > 1 and found[0].parent != path:
            raise InputError(
                f"{path} holds more than one plan ({found[0]}, {found[1]}); leave only the one to fly."
            )
        path = found[0] if found else path / PLAN_NAME
    if not path.is_file():
        raise InputError(f"{path}: there is no such plan; make one with edge-plan.")
    return from_json(Plan, path.read_bytes(), "plan", path, PLAN_VERSION)


def home_of(field: Field, airspace: Airspace) -> Place:
    if airspace.inset(MARGIN_M + CORNER_ROOM_M).is_empty:
        raise InputError("the keep-outs leave no room to fly; check their corners.")
    if field.flight.home is None:
        return airspace.nearest(0j)
    home = place_from_latlon(field.flight.home, field.frame)
    if not airspace.has_room(home):
        raise InputError(f"home is within {MARGIN_M:g} m of a keep-out, a hole or the fence; move it.")
    return home


def flyable_ground(geometry: Geometry, airspace: Airspace, home: Place) -> shapely.Geometry:
    """The part of a block that can be reached from home and has room for the drone beside each bush."""
    roomy = geometry.shape.difference(airspace.no_fly.buffer(MARGIN_M + geometry.reach_m))
    ground = roomy.intersection(airspace.room_round(home)).buffer(0)
    if ground.area < 1 or ground.area < 0.95 * roomy.area:
        raise InputError(
            f'keep-outs cover block "{geometry.block.name}" or cut part of it off from home; '
            "leave a way round them, or plan that part in a field file of its own."
        )
    return ground
