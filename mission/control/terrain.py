"""Following the ground: how high to fly and how fast, given what the rangefinder has seen."""

import math
from dataclasses import replace

from mission.control.ground import TO_REACT, Reading
from mission.control.signals import Observation, Say
from mission.control.state import WATCHING, Goal, Mission, Phase, State
from mission.places import Place, limited
from mission.plan.transit import (
    GLIDE,
    PLANTED_SLOPE,
    REACH_MARGIN_M,
    STEEPEST_BANK,
    needed_gap_m,
    safe_speed_m_s,
    stopping_m,
)

WORK_MARGIN_M = 0.5
"""Kept below the rangefinder's reach when working lower than `height`."""
LEAST_OVERHEAD_M = 0.5
"""Above the photo height. Any lower, and too little is seen from above to find a bush."""
UNTRIED_M = 2.5
"""How far the aircraft may aim above the longest range that has given an echo."""
CREEP_M_S = 0.5
RISING_SLOPE = 2.0
"""Assumed once the ground outside the blocks is seen to rise sharply."""
GLIDE_ENDS_M = 6.0
SPEED_STEP_M_S = 0.25
OVERSPEED_M_S = 0.4
TOO_NEAR_M = 1.0


def take_range(state: State, seen: Observation, mission: Mission) -> State:
    """Update the ground, the beam and the working altitude with this step's reading, if there is one."""
    if seen.flight_stage not in ("taking off", "flying"):
        return state
    ground, geometry = state.ground, state.site(mission).geometry
    canopy_m = _canopy_m(state, seen, mission)
    if seen.surface_m is not None:
        reading, visit = Reading(seen.time_s, seen.place, seen.surface_m, canopy_m), state.visit
        ground = ground.with_reading(reading, visit.grade if state.phase in WATCHING else None)
        if state.phase is Phase.OVERFLY:
            state = replace(state, visit=replace(visit, profile=(*visit.profile, reading)))
    if ground.overgrown_m and not state.ground.overgrown_m:
        state = state.send(Say("Bushes exceed canopy_height: flying higher"))
    before_m = working_height_m(state, mission)
    state = replace(state, ground=ground, beam=state.beam.updated(seen, canopy_m))
    height_m = working_height_m(state, mission)
    if height_m < before_m == mission.flight.height_m and not reaches_too_little(state, mission):
        state = state.send(Say(f"Rangefinder reaches {state.beam.reach_m:.1f} m: flying lower"))
    cruise_m = ground.highest_m + height_m
    if canopy_m and not ground.sure and height_m + canopy_m > state.beam.reach_m:
        # This may be the top of a row. Climbing with it would put the alley out of reach.
        cruise_m = min(cruise_m, max(state.cruise_m, ground.highest_m + geometry.photo_height_m))
    return replace(state, cruise_m=cruise_m)


def working_height_m(state: State, mission: Mission) -> float:
    return min(mission.flight.height_m, state.beam.reach_m - WORK_MARGIN_M)


def reaches_too_little(state: State, mission: Mission) -> bool:
    least_m = state.site(mission).geometry.photo_height_m + LEAST_OVERHEAD_M
    return working_height_m(state, mission) < least_m


def floor_m(state: State, mission: Mission) -> float:
    """The lowest altitude that may be commanded here."""
    return state.ground.cautious_m + state.site(mission).geometry.photo_height_m


def transit_goal(state: State, seen: Observation, mission: Mission, left_m: float) -> Goal:
    """Towards the route's next corner, high enough for the speed and slow enough for the height."""
    ground, beam, corner = state.ground, state.beam, state.route[0]
    canopy_m, speed_m_s = _canopy_m(state, seen, mission), mission.flight.speed_m_s
    gap_m = seen.altitude_m - ground.cautious_m - canopy_m

    wanted_m = needed_gap_m(speed_m_s, _slope(seen.place, corner, mission)) + canopy_m
    height_m = working_height_m(state, mission)
    glide_m = height_m + GLIDE * (left_m - GLIDE_ENDS_M)
    extra_m = max(
        min(wanted_m, glide_m, beam.reach_m - REACH_MARGIN_M, beam.longest_m + UNTRIED_M) - height_m, 0
    )
    rising_m = ground.cautious_m - ground.highest_m
    altitude_m = state.cruise_m + rising_m + extra_m

    ahead = limited(corner - seen.place, stopping_m(speed_m_s) + 2)
    trail = max(-(beam.slope * ahead.conjugate()).real / max(abs(ahead), 0.1), 0)
    on_bank = len(ground.doubted) >= TO_REACT and not canopy_m
    slope = RISING_SLOPE if on_bank else _slope(seen.place, seen.place + ahead, mission)
    # A descent has to be undone before the climb can begin.
    slope += 1.5 * GLIDE * (not canopy_m and seen.altitude_m > altitude_m + 0.3 and extra_m > 0)
    safe_m_s = safe_speed_m_s(gap_m, slope, trail)
    braking = (seen.velocity_m_s * ahead.conjugate()).real > (safe_m_s + OVERSPEED_M_S) * abs(ahead)
    if not canopy_m:
        # Where the ground falls away, the descent must keep up with it.
        safe_m_s = min(safe_m_s, 1 + 2 * max(beam.reach_m - gap_m, 0))
        if beam.losses_near(seen.place) > 1:
            safe_m_s, altitude_m = CREEP_M_S, floor_m(state, mission)
    # Climb clear of the canopy before setting off.
    too_low = seen.altitude_m < min(
        altitude_m - 0.5, state.cruise_m + rising_m - 0.5, floor_m(state, mission) + 0.5
    )
    speed_m_s = min(speed_m_s, max(math.floor(safe_m_s / SPEED_STEP_M_S) * SPEED_STEP_M_S, CREEP_M_S))
    return Goal(seen.place if too_low or braking else corner, altitude_m, speed_m_s=speed_m_s)


def kept_clear(goal: Goal, state: State, seen: Observation, mission: Mission) -> Goal:
    """Any phase's goal, held above the canopy. With no echo, it feels its way down instead."""
    lowest_m = floor_m(state, mission)
    if state.beam.lost:
        # Never below the floor of the last echo, which is safe even if the sensor has failed.
        place = state.beam.echo_place if seen.altitude_m < lowest_m + 0.5 else seen.place
        return replace(goal, place=place, altitude_m=lowest_m)
    too_near = seen.altitude_m < lowest_m - mission.flight.clearance_m + TOO_NEAR_M
    return replace(
        goal, place=seen.place if too_near else goal.place, altitude_m=max(goal.altitude_m, lowest_m)
    )


def _canopy_m(state: State, seen: Observation, mission: Mission) -> float:
    if state.phase in WATCHING:
        return state.site(mission).geometry.block.canopy_height_m
    return mission.plan.canopy_height_m(seen.place)


def _slope(start: Place, end: Place, mission: Mission) -> float:
    return PLANTED_SLOPE if mission.plan.is_planted(start, end) else STEEPEST_BANK
