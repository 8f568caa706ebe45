"""What the phases of one sample share: following a bush, the stand count and the way out."""

import math
from dataclasses import replace
from typing import Any, Literal

from mission.control.legs import next_sample
from mission.control.signals import CountStand, EndSample, Observation, Planting, Say, TrackedBush
from mission.control.state import STRAIGHT_DOWN_DEG, Attempt, Goal, Mission, Phase, State, Visit
from mission.control.terrain import working_height_m
from mission.places import Place, bearing_deg
from mission.plan.sites import Site

LOOK_TIMEOUT_S = 25.0
WORK_SPEED_M_S = 2.0
LOST_S = 2.5
SETTLING_S = 5.0
MAX_SLACK = 3.0
MAX_TRIM_M = 3.0
ON_ROW_SPACINGS = 0.2
"""A box further from the row than this share of the row spacing is of something in the alley."""
STAND_SLANT = 0.345
"""How far along the row gaps can be seen, for each metre above mid-canopy: 1.8 m from the usual height."""


def with_visit(state: State, **changes: Any) -> State:
    return replace(state, visit=replace(state.visit, **changes))


def with_attempt(state: State, **changes: Any) -> State:
    return with_visit(state, attempt=replace(attempt_of(state), **changes))


def attempt_of(state: State) -> Attempt:
    assert state.visit.attempt
    return state.visit.attempt


def aim(state: State, seen: Observation, mission: Mission) -> Place:
    """Where the middle of the picture is, at mid-canopy height."""
    return seen.place + seen.aim_slope * (seen.altitude_m - state.mid_canopy_m(mission))


def hover(state: State, mission: Mission, over: Place, speed_m_s: float = WORK_SPEED_M_S) -> State:
    """At the working height, facing the row, with `over` in the middle of the picture."""
    site = state.site(mission)
    geometry, facing = site.geometry, site.facing(site.side)
    height_m = working_height_m(state, mission)
    standoff_m = geometry.standoff_m(height_m)
    if state.camera and not standoff_m:
        # A mount stops at its own -90 degrees, so a camera that is tilted up can't look straight down.
        tilt_deg = max(state.camera.tilt_deg + geometry.field.camera.pitch_offset_deg, 0)
        standoff_m = (height_m - geometry.mid_canopy_m) * math.tan(math.radians(tilt_deg))
    place = over - facing * standoff_m + state.visit.trim
    speed_m_s = min(speed_m_s, mission.flight.speed_m_s)
    return replace(state, goal=Goal(place, state.cruise_m, bearing_deg(facing), speed_m_s))


def arrived(state: State, seen: Observation, within_m: float, under_m_s: float) -> bool:
    """Gusts may never let the aircraft settle, so the longer a phase lasts, the less exact it need be."""
    goal, waited_s = state.goal, 0 if state.phase is Phase.OVERFLY else seen.time_s - state.since_s
    slack = min(max(waited_s / SETTLING_S, 1), MAX_SLACK)
    within_m, under_m_s = slack * within_m, slack * under_m_s
    return (
        abs(goal.place - seen.place) < within_m
        and abs(goal.altitude_m - seen.altitude_m) < within_m
        and abs(seen.velocity_m_s) < under_m_s
        and abs((goal.yaw_deg - seen.yaw_deg + 180) % 360 - 180) < 10
    )


def settled_view(state: State, seen: Observation, mission: Mission) -> bool:
    """Whether there is a new view, exposed after the gimbal stopped swinging."""
    settling_s = mission.plan.survey.field.camera.settling_time_s
    return seen.view is not None and seen.view.time_s >= state.sent.swing_s + settling_s


def same_bush(bush: TrackedBush, among: tuple[TrackedBush, ...], site: Site) -> TrackedBush | None:
    """By its track or, if that was lost, by its place. Places are surer along the row than across it."""

    def mismatch(other: TrackedBush) -> float:
        offset = (other.place - bush.place) / site.along
        spacings = abs(
            complex(
                offset.real / site.geometry.spacing_m, 1.5 * offset.imag / site.geometry.block.row_spacing_m
            )
        )
        return spacings - 0.15 * (other.id == bush.id) + 0.1 * (not other.in_view)

    best = min(among, key=mismatch, default=None)
    return best if best and mismatch(best) < 0.4 else None


def follow_bush(state: State, seen: Observation, mission: Mission) -> State:
    found = same_bush(attempt_of(state).bush, seen.view.bushes, state.site(mission)) if seen.view else None
    return with_attempt(state, bush=found, seen_s=state.view.time_s) if found and found.in_view else state


def lost(state: State, seen: Observation) -> bool:
    return state.view.time_s - attempt_of(state).seen_s > LOST_S


def note_plantings(state: State, seen: Observation, mission: Mission) -> State:
    """Add this view's to the map. A bush seen once is living, whatever other views make of its place."""
    if not settled_view(state, seen, mission):
        return state
    site, known = state.site(mission), list(state.visit.plantings)
    for new in state.view.plantings:
        same = [old for old in known if _same_planting(old, new, site)]
        known = [old for old in known if old not in same]
        known.append(Planting(new.place, new.living or any(old.living for old in same)))
    return with_visit(state, plantings=tuple(known))


def _same_planting(old: Planting, new: Planting, site: Site) -> bool:
    offset = (old.place - new.place) / site.along
    return abs(offset.real) < site.geometry.spacing_m / 2 and in_row(offset.imag, site)


def in_row(across_m: float, site: Site) -> bool:
    return abs(across_m) < ON_ROW_SPACINGS * site.geometry.block.row_spacing_m


def neighbours_m(visit: Visit, bush: Place, site: Site) -> tuple[float | None, float | None]:
    """To the next living bush each way along the row or, failing one, to the first place not seen."""
    spacing_m = site.geometry.spacing_m
    offsets = [((planting.place - bush) / site.along, planting.living) for planting in visit.plantings]

    def reach_m(sign: int) -> float | None:
        beyond = [(sign * at.real, living) for at, living in offsets if in_row(at.imag, site)]
        beyond = sorted(each for each in beyond if each[0] > spacing_m / 2)
        return next((at for at, living in beyond if living), beyond[-1][0] + spacing_m if beyond else None)

    return reach_m(-1), reach_m(1)


def count_stand(
    state: State, mission: Mission, plantings: tuple[Planting, ...], window_m: tuple[float, float]
) -> State:
    """Report the places that lie in this stretch along the row from the sample's point."""
    site = state.site(mission)
    stand = _stand(plantings, site, *window_m)
    # Gaps can be counted only at a spacing that is known to be right.
    if stand and not site.geometry.block.hedge and site.geometry.block.name in state.measured:
        return state.send(CountStand(site.id, len(stand), sum(stand)))
    return state


def _stand_window_m(state: State, mission: Mission) -> float:
    return STAND_SLANT * (working_height_m(state, mission) - state.site(mission).geometry.mid_canopy_m)


def _stand(plantings: tuple[Planting, ...], site: Site, first_m: float, last_m: float) -> list[bool]:
    """Whether each place in the stretch is living. What counts never depends on the place itself."""
    living = [planting.place for planting in plantings if planting.living]

    def row_goes_on(place: Place, way: complex) -> bool:
        """Or else bare ground could be the headland, or the verge beside the outer row."""
        row = [at.real for at in ((other - place) / way for other in living) if in_row(at.imag, site)]
        if not row:
            return site.is_inside(place, way) and site.is_inside(place, 1j * way)
        return site.is_inside(place, way) or max(row) > 0

    return [
        planting.living
        for planting in plantings
        if first_m <= site.on_row(planting.place).real < last_m
        and all(row_goes_on(planting.place, way) for way in (site.along, -site.along))
    ]


def look_again(state: State, seen: Observation) -> State:
    """After a first miss. The gimbal is tested, as a stuck one looks just like a missing bush."""
    old = state.visit
    visit = Visit(
        look_at=old.look_at,
        passes=old.passes,
        plantings=old.plantings,
        profile=old.profile,
        misses=old.misses + 1,
    )
    return replace(state, visit=visit, gimbal_proven=False).enter(Phase.LOOK, seen, LOOK_TIMEOUT_S)


def end_sample(
    state: State,
    seen: Observation,
    mission: Mission,
    outcome: Literal["captured", "no bush", "failed"],
    reason: str = "",
) -> State:
    site = state.site(mission)
    window_m = _stand_window_m(state, mission)
    state = count_stand(
        state,
        mission,
        state.visit.plantings,
        (-window_m, window_m) if site.end is None else (0, site.length_m),
    )
    total = len(mission.plan.sites)
    done = total - state.samples_left(mission) + 1
    state = state.send(
        EndSample(site.id, outcome, reason), Say(f"{done}/{total} sample {site.id}: {outcome}")
    )
    if state.goal.pitch_deg > STRAIGHT_DOWN_DEG and site.geometry.field.camera.mount != "fixed":
        state = replace(state, gimbal_proven=False, swinging_down=True, nod_start_deg=state.view.turned_deg)
    return next_sample(replace(state, finished=state.finished + 1, visit=Visit()), seen, mission)
