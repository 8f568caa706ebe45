"""Random farms, worlds and faults, and the rules that every flight in them must keep."""

import random
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import shapely

from edge.card.record import StandCount
from edge.field.frame import LocalFrame
from edge.field.model import Block, CameraSettings, Field, FlightSettings, KeepOut
from edge.field.outline import Outline
from mission.control.state import Phase
from mission.plan.plan import Plan, make_plan
from mission.plan.transit import STEEPEST_BANK
from sim.flight.aircraft import AircraftMaker, LockStep
from sim.flight.detectors import IdealDetector
from sim.flight.faults import Fault
from sim.flight.harness import InjectedFault
from sim.flight.survey import FlownSurvey, fly_plan
from sim.flight.world import RaisedGround, World

FRAME = LocalFrame((44.0, -123.0))
KEY_CHANCE, FAULT_CHANCE, ROW_CHANCE, BOTH_SIDES_CHANCE = 0.2, 0.5, 0.25, 0.8
WORLD_RANGES = {
    "row_bearing_deg": (0, 180),
    "row_spacing_m": (2.4, 4.2),
    "bush_spacing_m": (0.8, 1.7),
    "bush_height_m": (1.0, 2.2),
    "bush_width_m": (0.8, 2.4),
    "density": (0.6, 1.5),
    "density_spread": (0, 0.4),
    "wind_m_s": (0, 7),
    "gps_drift_m": (0, 1.5),
    "pitch_offset_deg": (-15, 15),
    "camera_roll_deg": (-10, 10),
    "camera_delay_s": (0, 0.5),
    "range_reach_m": (3.5, 12),
    "range_spike_share": (0, 0.03),
    "battery_charge": (0.2, 1),
    "missed_share": (0, 0.9),
    "false_share": (0, 0.4),
}
LEAST_CLEARANCE_M, AT_HOME_M = 1.0, 5.0
WITHOUT_GPS = (Fault.GPS_LOSS, Fault.GPS_JUMP)
"""The autopilot then does not know where it is, so nothing but the pilot can bring it home."""


@dataclass(frozen=True)
class Case:
    """A plan, the world that it is flown in, and perhaps a fault."""

    seed: int
    plan: Plan
    world: World
    fault: InjectedFault | None

    def fly(self, card: Path, aircraft_for: AircraftMaker = LockStep) -> FlownSurvey:
        """With the ideal detector and a tiny camera, which is quick."""
        return fly_plan(
            self.plan, self.world, self.seed, card, IdealDetector.with_tiny_camera, aircraft_for, self.fault
        )

    def unsafe_endings(self, flown: FlownSurvey) -> list[str]:
        found = []
        for sortie in flown.sorties:
            lost = self.fault is not None and self.fault.fault in WITHOUT_GPS and sortie.fault_struck
            broken = {
                f"only {sortie.min_clearance_m:.2f} m clear": sortie.min_clearance_m < LEAST_CLEARANCE_M,
                "did not land": not sortie.landed,
                f"{sortie.keep_out_s:.1f} s over a keep-out": sortie.keep_out_s > 0 and not lost,
                f"landed {sortie.home_distance_m:.0f} m from home": sortie.home_distance_m > AT_HOME_M
                and not lost,
                "the pilot was not told to take over": lost
                and not any("take over" in text for text in sortie.said),
            }
            found += [ending for ending, happened in broken.items() if happened]
        return found


def random_case(seed: int, row_chance: float = ROW_CHANCE) -> Case:
    """Two blocks in line with home, with a belt of trees between them. The farm faces any way."""
    rng = random.Random(seed)
    bearing_deg, near_m = rng.uniform(0, 360), rng.uniform(16, 40)

    def outline(first_m: float, last_m: float, half_width_m: float) -> Outline:
        shape = shapely.box(first_m, -half_width_m, last_m, half_width_m)
        return Outline.of(shapely.affinity.rotate(shape, bearing_deg, origin=(0, 0)), FRAME)

    outlines = {"Near": outline(near_m, near_m + 12, 6), "Far": outline(near_m + 36, near_m + 48, 6)}
    blocks = tuple(
        Block(name, each.area_m2, each, bearing_deg, 3.0, 1.2, canopy_height_m=1.8)
        for name, each in outlines.items()
    )
    field = Field(
        "Random farm",
        blocks,
        (KeepOut("Trees", outline(near_m + 22, near_m + 26, 7)),),
        FlightSettings(speed_m_s=rng.choice([3.0, 5.0, 5.0, 7.0]), home=FRAME.origin),
        CameraSettings(mount=rng.choice(["gimbal", "servo", "servo", "fixed"]), fixed_pitch_deg=-52),
    )
    values: dict[str, Any] = {
        key: rng.uniform(*limits) for key, limits in WORLD_RANGES.items() if rng.random() < KEY_CHANCE
    }
    if rng.random() < 0.04:
        values["camera_roll_deg"] = rng.choice([90, 180])
    if rng.random() < 0.5:
        # The bank lies between home and the near block, or between the blocks.
        foot_m, top_m = rng.choice([(3, near_m - 2), (near_m + 14, near_m + 34)])
        height_m = rng.uniform(2, 10)
        bank_m = min(height_m / rng.uniform(0.3, STEEPEST_BANK), top_m - foot_m)
        edge = outline(rng.uniform(foot_m + bank_m, top_m), 300, 200)
        values["rises"] = (RaisedGround(edge, height_m * rng.choice([-1, 1]), bank_m),)
    fault = InjectedFault(rng.choice(list(Fault)), finished=rng.randrange(4))
    by_row, has_fault = rng.random() < row_chance, rng.random() < FAULT_CHANCE
    if by_row:
        both_sides = rng.random() < BOTH_SIDES_CHANCE and field.camera.mount != "fixed"
        plan = make_plan(field, "row", 4, seed, both_sides=both_sides)
        fault = replace(fault, phase=rng.choice([Phase.FRAME, Phase.PASS]), after_s=rng.uniform(0, 1))
    else:
        plan = make_plan(field, "point", 4, seed)
    return Case(seed, plan, World(**values), fault if has_fault else None)


def bush_count_errors(flown: FlownSurvey) -> dict[str, float]:
    """As a share of the truth, from the flight record alone, for each block whose rows were accepted."""
    survey, errors = flown.plan.survey, {}
    for block, layout in zip(survey.field.blocks, flown.orchard.layouts, strict=True):
        measured = flown.record.rows_measured.get(block.name)
        if measured and not measured.problem:
            stands = [
                entry
                for entry in flown.record.entries
                if isinstance(entry, StandCount) and survey.block_of(entry.sample) == block
            ]
            stand = sum(each.living for each in stands) / sum(each.places for each in stands) if stands else 1
            corrected = measured.corrected(block)
            bushes = stand * block.area_m2 / corrected.row_spacing_m / corrected.plant_spacing_m
            errors[block.name] = bushes / sum(bush.layout is layout for bush in flown.orchard.bushes) - 1
    return errors
