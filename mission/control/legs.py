"""Getting between samples and home, and the one place where motion is commanded."""

import math
from dataclasses import replace
from itertools import pairwise

from mission.control.signals import Command, GoTo, Observation, PointCamera, Say, SetSpeed
from mission.control.state import NEVER_S, STRAIGHT_DOWN_DEG, Mission, Phase, State, Visit
from mission.control.terrain import kept_clear, transit_goal
from mission.places import Place, bearing_deg, limited
from mission.plan.scan import scan_line
from mission.plan.sites import ROW_CHECK_S, landing_s
from mission.plan.transit import MAX_TRANSIT_HEIGHT_M, REACH_MARGIN_M, transit_s

RESERVE_PCT = 20
CORNER_M = 1.0
REPEAT_S = 2.0
SWING_DEG = 8.0
NO_PROGRESS_S = 25.0
MAX_LOSSES = 3
"""How often the rangefinder's echo may be lost and felt for at one place."""
PLAN_SLACK = 1.05
"""On the battery time, so that a sortie that runs a few seconds late is not left one sample short."""


def next_sample(state: State, seen: Observation, mission: Mission) -> State:
    """Set off for the next sample of a block that has not been given up, or for home."""
    while state.finished < len(mission.samples) and state.measured.get(
        state.site(mission).geometry.block.name
    ):
        state = replace(state, finished=state.finished + 1, skipped=state.skipped + 1)
    if state.finished == len(mission.samples):
        news = (
            f"Coming home: {state.skipped} samples given up"
            if state.skipped
            else "Survey complete, coming home"
        )
        return go_home(state.send(Say(news)), seen, mission)
    site, airspace, flight = state.site(mission), mission.plan.airspace, mission.flight
    state = replace(state, visit=Visit(look_at=site.point))
    out, back = airspace.route(seen.place, site.entry_point), airspace.route(site.exit_point, state.home)
    if out is None or back is None:
        return go_home(state, seen, mission, f"No way to sample {site.id}")
    needed_s = flying_s(state, seen.place, out, mission) + flying_s(state, site.exit_point, back, mission)
    needed_s += site.duration_s + landing_s(flight) + ROW_CHECK_S * state.needs_scan(mission)
    overtime = seen.time_s - state.takeoff_s + needed_s > PLAN_SLACK * flight.battery_time_s
    if state.finished and (overtime or not battery_lasts(state, seen, needed_s)):
        news = f"Change the battery: {state.samples_left(mission)} samples left"
        return go_home(state.send(Say(news)), seen, mission)
    return fly_to_sample(state, seen, mission)


def fly_to_sample(state: State, seen: Observation, mission: Mission) -> State:
    """Or first to the start of a pass across its rows, if they are still to be measured."""
    site, airspace = state.site(mission), mission.plan.airspace
    approach, scan_end = site.entry_point, None
    if state.needs_scan(mission):
        approach, scan_end = scan_line(site, airspace, state.visit.passes)
    route = airspace.route(seen.place, approach)
    if route is None:
        return go_home(state, seen, mission, f"No way to sample {site.id}")
    visit = replace(state.visit, approach=approach, scan_end=scan_end, measured_from_s=None)
    return _set_off(replace(state, visit=visit), seen, route, Phase.TRANSIT)


def flying_s(state: State, start: Place, waypoints: tuple[Place, ...], mission: Mission) -> float:
    ceiling_m = min(state.beam.reach_m - REACH_MARGIN_M / 2, MAX_TRANSIT_HEIGHT_M)
    return transit_s(start, waypoints, mission.flight, ceiling_m)


def _set_off(state: State, seen: Observation, route: tuple[Place, ...], phase: Phase) -> State:
    return replace(state, route=route, least_left_m=math.inf).enter(phase, seen, NO_PROGRESS_S)


def battery_lasts(state: State, seen: Observation, needed_s: float) -> bool:
    """At the rate of this flight so far, keeping the reserve."""
    if seen.battery_pct is None or state.takeoff_pct is None:
        return True
    pct_per_s = max(state.takeoff_pct - seen.battery_pct, 0) / max(seen.time_s - state.takeoff_s, 60)
    return seen.battery_pct - pct_per_s * needed_s >= RESERVE_PCT


def go_home(state: State, seen: Observation, mission: Mission, trouble: str = "") -> State:
    """Round any keep-outs and following the ground, and then by RTL from above home."""
    route = mission.plan.airspace.route(seen.place, state.home)
    if route is None or state.phase is Phase.TAKEOFF:
        return return_now(state, seen, trouble)
    return _set_off(_report(state, trouble), seen, route, Phase.HOMEWARD)


def return_now(state: State, seen: Observation, trouble: str = "") -> State:
    state = replace(_report(state, trouble), sent=replace(state.sent, request_s=NEVER_S))
    return state.enter(Phase.RETURN, seen, 3)


def _report(state: State, trouble: str) -> State:
    return replace(state.send(Say(trouble, urgent=True)), trouble=trouble) if trouble else state


def request(state: State, seen: Observation, command: Command, every_s: float) -> State:
    """Send a command, unless one was sent less than `every_s` ago."""
    if abs(seen.time_s - state.sent.request_s) < every_s:
        return state
    return replace(state.send(command), sent=replace(state.sent, request_s=seen.time_s))


def follow_route(state: State, seen: Observation, mission: Mission) -> State:
    site, route = state.site(mission), state.route
    if len(route) > 1 and abs(route[0] - seen.place) < CORNER_M:
        route = route[1:]
    left_m = sum(abs(to - at) for at, to in pairwise((seen.place, *route)))
    state = replace(state, route=route)
    # Banks and wind slow a leg down, so only a lack of progress ends it.
    feeling = state.beam.lost and state.beam.losses_near(seen.place) <= MAX_LOSSES
    if left_m < state.least_left_m - 1 or feeling:
        state = replace(state, least_left_m=left_m, deadline_s=seen.time_s + NO_PROGRESS_S)
    outward = state.phase is Phase.TRANSIT
    yaw_deg = bearing_deg(site.facing(site.side)) if outward else state.goal.yaw_deg
    # The lens is lifted before a landing.
    goal = replace(
        transit_goal(state, seen, mission, left_m),
        yaw_deg=yaw_deg,
        pitch_deg=STRAIGHT_DOWN_DEG if outward else 0,
    )
    return replace(state, goal=goal)


def route_left_m(state: State, seen: Observation) -> float:
    return abs(state.route[0] - seen.place) if len(state.route) == 1 else float("inf")


def steer(state: State, seen: Observation, mission: Mission) -> State:
    """Command the goal, held above the canopy and inside the airspace whatever asked for it."""
    goal = kept_clear(state.goal, state, seen, mission)
    sent, now_s, airspace = state.sent, seen.time_s, mission.plan.airspace
    # Only positions are sent, and never far ahead, so that the aircraft soon stops if the service does.
    lead_m = max(4.0, 0.6 * goal.speed_m_s**2)
    target = seen.place + limited(airspace.nearest(goal.place) - seen.place, lead_m)
    if not airspace.allows(seen.place, target) and not mission.shadow:
        return return_now(state, seen, "Off course at the fence or a keep-out")
    state = state.send(GoTo(target, goal.altitude_m, goal.yaw_deg))

    # A refused target gets no reply: only the echo shows it.
    echo = seen.echoed_target
    if sent.echo_agreed_s == NEVER_S or (
        echo is not None and abs(echo - sent.target) < 0.5 + abs(seen.velocity_m_s)
    ):
        sent = replace(sent, echo_agreed_s=now_s)
    sent = replace(sent, target=target)
    # The autopilot forgets its speed at a change of mode, and takes it only after a target.
    if goal.speed_m_s != sent.speed_m_s or now_s - sent.speed_s >= REPEAT_S:
        state, sent = (
            state.send(SetSpeed(goal.speed_m_s)),
            replace(sent, speed_m_s=goal.speed_m_s, speed_s=now_s),
        )
    turn_deg = abs(goal.pitch_deg - sent.pitch_deg)
    if mission.plan.survey.field.camera.mount != "fixed" and (
        turn_deg > 0.5 or now_s - sent.pitch_s >= REPEAT_S
    ):
        swing_s = now_s if turn_deg > SWING_DEG else sent.swing_s
        state = state.send(PointCamera(goal.pitch_deg))
        sent = replace(sent, pitch_deg=goal.pitch_deg, pitch_s=now_s, swing_s=swing_s)
    return replace(state, sent=sent)
