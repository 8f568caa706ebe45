"""At height h, looking down: map the row, choose the bush nearest the point and centre over it."""

from mission.control.checks import begin_nod
from mission.control.side import begin_framing, give_up
from mission.control.signals import Observation, Planting
from mission.control.state import Attempt, Mission, Phase, State
from mission.control.terrain import working_height_m
from mission.control.visit import (
    LOOK_TIMEOUT_S,
    MAX_TRIM_M,
    aim,
    arrived,
    attempt_of,
    end_sample,
    follow_bush,
    hover,
    in_row,
    look_again,
    lost,
    note_plantings,
    settled_view,
    with_visit,
)
from mission.places import Place, limited
from mission.plan.sites import Site, overfly_speed_m_s

CENTRED_M = 0.3
EMPTY_VIEWS = 5
SEARCH_SPOTS = (0.5j, -0.5j)
"""Along and across the row, in search radii. The picture is wide along the row and short across it."""
MERGED_SPACINGS = 3.0


def arrive(state: State, seen: Observation, mission: Mission) -> State:
    """At the end of a transit: make any checks that are due, and then begin the sample."""
    site = state.site(mission)
    if state.needs_camera_check(mission):
        return state.enter(Phase.SETTLE, seen, LOOK_TIMEOUT_S)
    if state.visit.scan_end is not None:
        return state.enter(Phase.SCAN, seen, LOOK_TIMEOUT_S + abs(state.visit.scan_end - seen.place))
    if site.end is None:
        return state.enter(Phase.LOOK, seen, LOOK_TIMEOUT_S)
    return with_visit(state, look_at=site.end).enter(Phase.OVERFLY, seen, LOOK_TIMEOUT_S + site.length_m)


def overfly(state: State, seen: Observation, mission: Mission) -> State:
    """From the far end of a row sample to its start, for the stand count."""
    site = state.site(mission)
    speed_m_s = overfly_speed_m_s(site.geometry, working_height_m(state, mission))
    state = hover(note_plantings(state, seen, mission), mission, state.visit.look_at, speed_m_s)
    if not arrived(state, seen, 1.0, float("inf")):
        return state
    if state.visit.look_at != site.point:
        return with_visit(state, look_at=site.point)
    return with_visit(state, look_at=first_plant(state.visit.plantings, site)).enter(
        Phase.LOOK, seen, LOOK_TIMEOUT_S
    )


def first_plant(plantings: tuple[Planting, ...], site: Site) -> Place:
    """Where to look for a stretch's first bush: beyond the places that were seen to be bare, and no further.

    From low down, the row may have been out of the picture for much of the way.
    """
    spacing_m, places = (
        site.geometry.spacing_m,
        [(site.on_row(each.place), each.living) for each in plantings],
    )
    row_m = min((at.imag for at, living in places if living), key=abs, default=0.0)
    ahead = [(at, living) for at, living in places if in_row(at.imag - row_m, site) and at.real >= 0]
    first = complex(spacing_m / 2, row_m)
    for at, living in sorted(ahead, key=lambda each: each[0].real):
        if at.real > min(first.real + spacing_m, site.length_m):
            break
        if living:
            return site.point + at * site.along
        first = complex(min(at.real + spacing_m, site.length_m), row_m)
    return site.point + first * site.along


def look(state: State, seen: Observation, mission: Mission) -> State:
    site, visit, radius_m = state.site(mission), state.visit, mission.flight.search_radius_m
    spot = visit.look_at + (0, *SEARCH_SPOTS)[visit.searches] * radius_m * site.along
    state = hover(note_plantings(state, seen, mission), mission, spot)
    if not settled_view(state, seen, mission) or not arrived(state, seen, 0.6, 1.0):
        return state
    still = arrived(state, seen, 0.4, 0.25)
    if not state.gimbal_proven and mission.plan.survey.field.camera.mount != "fixed":
        return begin_nod(state, seen) if still else state
    error = spot - aim(state, seen, mission)
    if abs((error / site.along).imag) > 0.7 and visit.trims < 2:
        return (
            with_visit(state, trim=visit.trim + limited(error, MAX_TRIM_M), trims=visit.trims + 1)
            if still
            else state
        )

    bush = min(state.view.bushes, key=lambda bush: abs(bush.place - visit.look_at), default=None)
    # Where it is unclear which boxes are weeds, a look to either side shows more of the rows.
    trusted = state.view.rows_clear or visit.searches == len(SEARCH_SPOTS)
    if bush and trusted and abs(bush.place - visit.look_at) <= radius_m:
        if bush.width_m > MERGED_SPACINGS * site.geometry.spacing_m:
            return give_up(state, seen, mission, "the bushes have merged; set hedge = true")
        return with_visit(state, attempt=Attempt(bush, state.view.time_s)).enter(Phase.CENTRE, seen, 12)
    if visit.empty_views < EMPTY_VIEWS:
        return with_visit(state, empty_views=visit.empty_views + 1)
    if visit.searches < len(SEARCH_SPOTS):
        return with_visit(state, empty_views=0, searches=visit.searches + 1)
    if not visit.misses:
        return look_again(state, seen)
    return end_sample(state, seen, mission, "no bush", f"none seen within {radius_m:g} m")


def centre(state: State, seen: Observation, mission: Mission) -> State:
    state = follow_bush(note_plantings(state, seen, mission), seen, mission)
    if lost(state, seen):
        return give_up(state, seen, mission, "lost sight of the bush")
    attempt = attempt_of(state)
    if mission.plan.survey.field.camera.mount == "fixed":
        # The wind's lean points the camera off by an angle, so lower down it needs less trim.
        share = state.site(mission).geometry.drop_m / max(seen.altitude_m - state.mid_canopy_m(mission), 1)
        return begin_framing(with_visit(state, trim=state.visit.trim * min(share, 1)), seen)
    state = hover(with_visit(state, trim=0j), mission, attempt.bush.place)
    if seen.view and attempt.seen_s == seen.view.time_s and arrived(state, seen, CENTRED_M, 0.4):
        return begin_framing(with_visit(state, overhead=attempt.bush.place), seen)
    return state
