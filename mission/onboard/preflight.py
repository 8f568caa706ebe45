"""What must be true before a survey starts. `edge-fly check` prints these; the service insists on them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import shapely

from mission.link.autopilot import Autopilot
from mission.link.battery import cell_count, pack_voltage_v
from mission.link.channel import mavlink
from mission.link.setup import fenced_area
from mission.onboard.card import Card
from mission.onboard.parameters import (
    FENCE_ALTITUDE,
    FENCE_CIRCLE,
    parameter_names,
    parameter_rules,
    return_height_m,
)
from mission.perception.detection import DetectionWorker
from mission.plan.plan import Plan
from mission.plan.transit import fastest_speed_m_s, transit_height_m

HEARD_S = 3.0
MAX_DETECTION_DELAY_S = 0.6
JPEG_BYTES_A_PIXEL = 0.6
LOG_BYTES_A_SECOND = 20_000
GROUND_STATION_S = 5.0
OVERCHARGED_CELL_V = 4.45


@dataclass(frozen=True)
class Check:
    """One condition for takeoff, and whether it holds."""

    topic: str
    passed: bool
    fix: str
    """At most 50 characters, which is one STATUSTEXT."""
    why: str


def run_checks(
    plan: Plan, autopilot: Autopilot, detection: DetectionWorker, card: Card, clock_s: float
) -> list[Check]:
    link = _link_checks(plan, autopilot, clock_s)
    aircraft = _aircraft_checks(plan, autopilot, clock_s) if all(check.passed for check in link) else ()
    return [*link, *aircraft, *_payload_checks(plan, detection, card, clock_s)]


def _link_checks(plan: Plan, autopilot: Autopilot, clock_s: float) -> list[Check]:
    """Up to the first that fails, as the later ones would fail because of it."""
    if clock_s - autopilot.zeroed_s < HEARD_S:
        why = (
            "bytes arrive as zeros. On JetPack 6.2.2 the DMA of the header's UART does that; "
            "on other systems, a baud rate above the autopilot's"
        )
        return [Check("link", False, "Use a USB serial adapter, or turn UART DMA off", why)]
    heard = autopilot.telemetry.age_s("HEARTBEAT", clock_s) < HEARD_S
    link = Check(
        "link", heard, "Check the link, its baud rate and --system", "no heartbeat from the autopilot"
    )
    answered = bool(autopilot.setup.parameters.keys() & set(parameter_names(plan)))
    fix, why = "Check the wire to the autopilot's RX pin", "the autopilot does not answer"
    return [link, Check("round trip", answered, fix, why)] if heard else [link]


def _aircraft_checks(plan: Plan, autopilot: Autopilot, clock_s: float) -> Iterator[Check]:
    telemetry, parameters, field = autopilot.telemetry, autopilot.setup.parameters, plan.survey.field
    for rule in parameter_rules(plan, parameters):
        value = parameters.get(rule.parameter)
        now = (
            "the autopilot did not give it (ArduCopter 4.6 and 4.7 do)"
            if value is None
            else f"it is {value:g}"
        )
        passed = value is not None and bool(rule.holds(value))
        yield Check(rule.parameter, passed, f"Set {rule.parameter} to {rule.wanted}", f"{now}; {rule.why}")
    yield _voltage_check(autopilot)
    yield from _fence_checks(plan, autopilot)
    yield Check(
        "ground station",
        clock_s - autopilot.ground_station_s < GROUND_STATION_S,
        "Connect a ground station to the autopilot",
        'none is heard; messages such as "take over" reach only a ground station, not the radio or the OSD',
    )
    if field.camera.mount != "fixed":
        reports = telemetry.age_s("GIMBAL_DEVICE_ATTITUDE_STATUS", clock_s) < HEARD_S
        yield Check("gimbal", reports, "Check the gimbal's power and cable", "it does not report its angle")
    reach_m = 1.3 * field.flight.height_m
    ranging = telemetry.age_s("DISTANCE_SENSOR", clock_s) < HEARD_S
    reaches = ranging and telemetry.latest["DISTANCE_SENSOR"].max_distance >= 100 * reach_m
    fix = f"Fit a downward rangefinder that reaches {math.ceil(reach_m)} m"
    yield Check("rangefinder", reaches, fix, "it keeps the clearance over slopes and against barometer drift")
    if reaches:
        fastest_m_s = fastest_speed_m_s(telemetry.latest["DISTANCE_SENSOR"].max_distance / 100)
        advised_m_s = math.floor(10 * min(fastest_m_s, field.flight.speed_m_s)) / 10
        fix = f"Rangefinder too short: set speed to {advised_m_s:g} m/s"
        why = "at the plan's speed the drone must fly higher than the rangefinder sees, to clear a bank"
        yield Check("speed", field.flight.speed_m_s <= fastest_m_s, fix, why)


def _voltage_check(autopilot: Autopilot) -> Check:
    status = autopilot.telemetry.latest.get("SYS_STATUS")
    if not status or not (voltage_v := pack_voltage_v(status)):
        return Check(
            "battery voltage", False, "Set up the battery monitor", "the autopilot reports no voltage"
        )
    cells = cell_count(autopilot.setup.parameters.get("MOT_BAT_VOLT_MAX", 0))
    return Check(
        "battery voltage",
        not cells or voltage_v < cells * OVERCHARGED_CELL_V,
        "Set MOT_BAT_VOLT_MAX for this battery",
        f"{voltage_v:.1f} V is too much for the {cells} cells that MOT_BAT_VOLT_MAX describes",
    )


def _fence_checks(plan: Plan, autopilot: Autopilot) -> Iterator[Check]:
    airspace, frame, parameters = plan.airspace, plan.survey.field.frame, autopilot.setup.parameters
    sensors = getattr(autopilot.telemetry.latest.get("SYS_STATUS"), "onboard_control_sensors_enabled", 0)
    area = fenced_area(autopilot.setup.fence or (), frame)
    same = area is not None and area.covers(airspace.flyable) and airspace.allowed.buffer(1).covers(area)
    yield Check("fence", same, "Upload this plan's fence", "the autopilot holds none, or another")
    enabled = bool(sensors & mavlink.MAV_SYS_STATUS_GEOFENCE)
    yield Check("fence enabled", enabled, "Set FENCE_ENABLE and FENCE_ACTION to 1", "the fence is off")
    kinds = int(parameters.get("FENCE_TYPE", 0))
    if kinds & FENCE_CIRCLE:
        radius_m = math.ceil(
            shapely.hausdorff_distance(shapely.Point(frame.ne_from_latlon(plan.home)), airspace.fence)
        )
        wide = parameters.get("FENCE_RADIUS", 0) >= radius_m
        yield Check(
            "FENCE_RADIUS", wide, f"Set FENCE_RADIUS to {radius_m} or more", "the circle cuts the field"
        )
    if kinds & FENCE_ALTITUDE:
        ceiling_m = (
            math.ceil(max(return_height_m(parameters), transit_height_m(plan.survey.field.flight))) + 5
        )
        high = parameters.get("FENCE_ALT_MAX", 0) >= ceiling_m
        yield Check(
            "FENCE_ALT_MAX", high, f"Set FENCE_ALT_MAX to {ceiling_m} or more", "RTL climbs nearly that high"
        )


def _payload_checks(plan: Plan, detection: DetectionWorker, card: Card, clock_s: float) -> Iterator[Check]:
    camera, (width_px, height_px) = plan.survey.field.camera, detection.camera.still_size_px
    live = clock_s - detection.last_s < HEARD_S
    yield Check(
        "camera", live, "Check the camera and the bush model", detection.error or "no fresh pictures come"
    )
    same_view = abs(width_px / height_px * camera.height_px / camera.width_px - 1) < 0.02
    sharp_enough = camera.stills == "trigger" or width_px >= 0.98 * camera.width_px
    fix, why = f"Set the camera to {camera.width_px}x{camera.height_px}", f"it gives {width_px}x{height_px}"
    yield Check("picture size", same_view and sharp_enough, fix, why)
    if live:
        why = f"a frame takes {detection.delay_s:.2f} s, and {MAX_DETECTION_DELAY_S} s is the limit"
        yield Check(
            "model", detection.delay_s <= MAX_DETECTION_DELAY_S, "Use a faster --backend or --bush-model", why
        )
    needed_mb = math.ceil(_sortie_bytes(plan) / 1e6)
    roomy, why = card.free_bytes >= needed_mb * 1e6, f"{card.free_bytes / 1e6:.0f} MB are free"
    yield Check("card", roomy and not card.error, f"Use a card with {needed_mb} MB free", card.error or why)


def _sortie_bytes(plan: Plan) -> float:
    """For the largest sortie, with every other photo retaken."""
    field = plan.survey.field
    photo_bytes = (
        JPEG_BYTES_A_PIXEL
        * field.camera.width_px
        * field.camera.height_px
        * (field.camera.stills == "onboard")
    )
    photos = max(
        sum(
            (1 + site.both_sides) * (1 + site.length_m / site.geometry.spacing_m)
            for site in map(plan.sites.__getitem__, sortie.samples)
        )
        for sortie in plan.sorties
    )
    return 1.5 * photos * photo_bytes + LOG_BYTES_A_SECOND * field.flight.battery_time_s
