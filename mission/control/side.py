"""At distance d, just above the canopy: frame a bush and photograph it, or each bush along the row."""

import math
from dataclasses import replace

from edge.field.geometry import SLOWEST_PASS_M_S
from mission.control.grade import grade_at
from mission.control.ground import rise_m
from mission.control.row_map import end_m, mapped, pass_site, with_passed
from mission.control.signals import Observation, Shoot, TrackedBush
from mission.control.state import STRAIGHT_DOWN_DEG, Attempt, Goal, Mission, Phase, State
from mission.control.visit import (
    MAX_TRIM_M,
    aim,
    arrived,
    attempt_of,
    end_sample,
    follow_bush,
    in_row,
    look_again,
    lost,
    neighbours_m,
    same_bush,
    settled_view,
    with_attempt,
    with_visit,
)
from mission.places import Place, bearing_deg, direction, limited
from mission.plan.sites import Site

SIDESTEP_SPEED_M_S = 1.5
FRAMED_M = 0.2
OFF_AIM_M = 0.3
MAX_ADJUSTMENTS = 4
MAX_SHOTS = 3
ZOOM_STEP = 1.15
PASS_LEAD_M = 2.5
SHUTTER_DELAY_S = 0.15
SLOW_STILL_S = 1.0
STILL_SLACK_S = 0.15
"""Left between one still's verdict and the next bush."""
CROSSING_SPEED_M_S = 2.0
CLIMB_LAG_S = 1.0
RUN_OUT_M = 0.5
"""How far beyond the end of its pass the camera comes to rest."""
NEAREST_SPACINGS = 0.6
"""No bush stands nearer than this to the one before it."""


def begin_framing(state: State, seen: Observation) -> State:
    return state.enter(Phase.FRAME, seen, 30)


def frame(state: State, seen: Observation, mission: Mission) -> State:
    """Descend and step aside at once, then adjust until the whole bush is in the picture."""
    state = follow_bush(state, seen, mission)
    if attempt_of(state).crossing:
        return _cross(state, seen, mission)
    if lost(state, seen):
        return give_up(state, seen, mission, "lost sight of the bush")
    attempt, sharp_m_s = attempt_of(state), state.site(mission).geometry.pass_speed_m_s
    state = _beside(state, seen, mission, attempt.bush.place, SIDESTEP_SPEED_M_S)
    fresh = settled_view(state, seen, mission) and attempt.seen_s == state.view.time_s
    if not fresh or attempt.floor_m is None or abs(seen.velocity_m_s) > sharp_m_s:
        return state
    if not arrived(state, seen, FRAMED_M, 0.5):
        return state
    if attempt.bush.whole or attempt.adjustments >= MAX_ADJUSTMENTS:
        return _shoot(state, seen, mission).enter(Phase.SHOOT, seen)
    # The drone leans while it brakes, so only a hover shows where the camera will end up pointing.
    return _adjust(state, seen, mission) if arrived(state, seen, FRAMED_M, 0.2) else state


def _cross(state: State, seen: Observation, mission: Mission) -> State:
    """Over the last bush of the first side, turning to face it from the other."""
    state = _beside(state, seen, mission, attempt_of(state).bush.place, CROSSING_SPEED_M_S)
    if not arrived(state, seen, 3 * FRAMED_M, math.inf):
        return state
    return begin_framing(with_attempt(state, crossing=False, seen_s=state.view.time_s), seen)


def _adjust(state: State, seen: Observation, mission: Mission) -> State:
    attempt = attempt_of(state)
    error = attempt.bush.place - aim(state, seen, mission)
    state = with_attempt(state, adjustments=attempt.adjustments + 1)
    if abs(error) > OFF_AIM_M:
        return with_visit(state, trim=state.visit.trim + limited(error, MAX_TRIM_M))
    return with_attempt(state, zoom=attempt.zoom * ZOOM_STEP)


def await_still(state: State, seen: Observation, mission: Mission) -> State:
    state = follow_bush(state, seen, mission)
    state = _beside(state, seen, mission, attempt_of(state).bush.place, SIDESTEP_SPEED_M_S)
    return _judge_still(state, seen, mission) if seen.still else state


def _judge_still(state: State, seen: Observation, mission: Mission) -> State:
    taken_s = seen.time_s - (attempt_of(state).shot_s or seen.time_s)
    still_s = (state.still_s + taken_s) / 2 if state.still_s else taken_s
    state = with_attempt(replace(state, still_s=still_s), shot_s=None)
    if seen.still == "good":
        return _move_on(with_visit(state, photographed=state.visit.photographed + 1), seen, mission)
    if attempt_of(state).shots >= MAX_SHOTS:
        return give_up(state, seen, mission, "every photo was blurred")
    return begin_framing(_adjust(state, seen, mission) if seen.still == "clipped" else state, seen)


def give_up(state: State, seen: Observation, mission: Mission, reason: str) -> State:
    """On a bush of a row under way, go on to the next. Otherwise start the sample again, once."""
    if state.visit.photographed and state.phase is not Phase.PASS:
        return _move_on(replace(state, gimbal_proven=False), seen, mission)
    if state.visit.photographed:
        return end_sample(state, seen, mission, "captured", reason)
    return (
        end_sample(state, seen, mission, "failed", reason) if state.visit.misses else look_again(state, seen)
    )


def _move_on(state: State, seen: Observation, mission: Mission) -> State:
    site, attempt = pass_site(state, mission), attempt_of(state)
    if site.end is None:
        return end_sample(state, seen, mission, "captured")
    # Each bush has a floor of its own, so that the pass can follow a slope down.
    state = replace(state, visit=with_passed(state.visit, attempt.bush, site))
    grade = grade_at(seen.place, site.along, state.visit.profile)
    state = with_visit(state, attempt=Attempt(attempt.bush, attempt.seen_s), grade=grade)
    left_m = max(site.length_m - site.on_row(seen.place).real, 0)
    return state.enter(Phase.PASS, seen, 20 + 2 * left_m / _pass_speed_m_s(state, site))


def _pass_speed_m_s(state: State, site: Site) -> float:
    """As planned, unless the camera or the card has turned out too slow for that."""
    keeping_up_m_s = round(site.geometry.spacing_m / (state.still_s + STILL_SLACK_S), 1)
    return min(site.geometry.pass_speed_m_s, max(keeping_up_m_s, SLOWEST_PASS_M_S))


def pass_along(state: State, seen: Observation, mission: Mission) -> State:
    """Fly on along the row, shooting each bush as it crosses the middle, and stop for any that is missed."""
    state = follow_bush(state, seen, mission)
    site, attempt = pass_site(state, mission), attempt_of(state)
    spacing_m, speed_m_s = site.geometry.spacing_m, _pass_speed_m_s(state, site)
    last, now_m = site.on_row(attempt.bush.place), site.on_row(aim(state, seen, mission)).real
    until_m = end_m(state.visit, site)
    # A camera that leans with the airframe may point behind the drone.
    trailing_m = max(site.on_row(seen.place - state.visit.trim).real - now_m, 0)
    ahead_m = min(now_m + PASS_LEAD_M, until_m + RUN_OUT_M + trailing_m)
    if attempt.shot_s is not None and seen.time_s - attempt.shot_s > max(SLOW_STILL_S, 1.3 * state.still_s):
        ahead_m = last.real + spacing_m / 2
    state = _beside(state, seen, mission, site.point + complex(ahead_m, last.imag) * site.along, speed_m_s)
    if attempt.shot_s is not None:
        return _judge_still(state, seen, mission) if seen.still else state

    bush = _next_bush(state, site, until_m)
    if bush is None:
        ended = now_m > until_m - 0.2 or last.real + NEAREST_SPACINGS * spacing_m > until_m
        return _end_pass(state, seen, mission) if ended else state
    late_m = now_m + (seen.velocity_m_s / site.along).real * SHUTTER_DELAY_S - site.on_row(bush.place).real
    on_time = bush.in_view and bush.whole and late_m < spacing_m / 3
    if late_m < -0.1 or (not on_time and late_m < spacing_m / 3):
        return state
    state = with_visit(state, attempt=Attempt(bush, state.view.time_s))
    return _shoot(state, seen, mission) if on_time else begin_framing(state, seen)


def _end_pass(state: State, seen: Observation, mission: Mission) -> State:
    visit = state.visit
    if visit.first_side or not state.site(mission).both_sides:
        return end_sample(state, seen, mission, "captured")
    state = with_visit(state, first_side=visit.passed, passed=())
    return begin_framing(with_attempt(state, crossing=True), seen)


def _next_bush(state: State, site: Site, until_m: float) -> TrackedBush | None:
    passed = tuple(each.track for each in state.visit.passed)
    last = site.on_row(attempt_of(state).bush.place)
    ahead = [
        bush
        for bush in state.view.bushes
        if in_row(site.on_row(bush.place).imag - last.imag, site)
        and last.real + site.geometry.spacing_m / 2 < site.on_row(bush.place).real <= until_m
        and not any(bush.id == old.id for old in passed)
        and not same_bush(bush, passed[-2:], site)
    ]
    return min(ahead, key=lambda bush: site.on_row(bush.place).real, default=None)


def _beside(state: State, seen: Observation, mission: Mission, mark: Place, speed_m_s: float) -> State:
    site, attempt = pass_site(state, mission), attempt_of(state)
    geometry, facing = site.geometry, site.facing(site.side)
    place = mark - facing * geometry.distance_m * attempt.zoom + state.visit.trim
    floor_m = state.ground.highest_m + geometry.photo_height_m
    if attempt.floor_m is not None:
        floor_m = max(floor_m, attempt.floor_m)
    # Until both ground and canopy have been seen, a hedge could pass for the ground; the alley will tell.
    descending = attempt.floor_m is not None or state.ground.sure or bool(state.visit.photographed)
    if descending or abs(place - seen.place) < 3 * FRAMED_M:
        state, altitude_m = (
            with_attempt(state, floor_m=floor_m),
            floor_m + (attempt.zoom - 1) * geometry.drop_m,
        )
    else:
        altitude_m = state.cruise_m
    altitude_m += max(rise_m(state.visit.grade or 0j, seen.velocity_m_s * CLIMB_LAG_S), 0)
    lag_s = mission.plan.survey.field.camera.settling_time_s / 2
    heading = direction(seen.yaw_deg) if attempt.crossing else facing
    away_m = ((mark - seen.place - seen.velocity_m_s * lag_s) / heading).real
    pitch_deg = -math.degrees(math.atan2(seen.altitude_m - state.mid_canopy_m(mission), away_m))
    goal = Goal(place, altitude_m, bearing_deg(facing), speed_m_s, max(pitch_deg, STRAIGHT_DOWN_DEG))
    return replace(state, goal=goal)


def _shoot(state: State, seen: Observation, mission: Mission) -> State:
    site, visit, attempt = pass_site(state, mission), state.visit, attempt_of(state)
    bush = mapped(visit, attempt.bush, site)
    if not visit.passed:
        across_m = ((bush.geotag - attempt.bush.place) / site.along).imag
        state = with_visit(state, slant_error=1j * across_m * site.along)
    last_chance = attempt.shots + 1 >= MAX_SHOTS or attempt.adjustments >= MAX_ADJUSTMENTS
    shoot = Shoot(
        sample=site.id,
        number=bush.number,
        bush=attempt.bush,
        seen_s=attempt.seen_s,
        geotag=bush.geotag,
        side=site.side,
        neighbours_m=neighbours_m(visit, bush.geotag, state.site(mission)),
        keep_clipped=last_chance,
    )
    return with_attempt(state, shots=attempt.shots + 1, shot_s=seen.time_s, mapped=bush).send(shoot)
