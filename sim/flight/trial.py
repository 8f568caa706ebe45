"""A generated orchard, with a plan that describes it truly."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from edge.common.weights import Weights
from edge.field.frame import LocalFrame
from edge.field.model import Block, CameraSettings, Field, FlightSettings
from edge.field.outline import Outline
from edge.field.survey import Sampling
from mission.places import direction
from mission.plan.plan import Plan, make_plan
from sim.flight.aircraft import AircraftMaker, Conditions, LockStep
from sim.flight.harness import InjectedFault
from sim.flight.survey import DetectorMaker, FlownSurvey, Teller, fly_survey
from sim.flight.world import World
from sim.scene.orchard import TALLEST_SHARE, Layout, Orchard

HEADLAND_M = 7.0


@dataclass(frozen=True)
class Trial:
    """A generated orchard, the weather over it, and how it is to be sampled."""

    seed: int = 1
    sampling: Sampling = "point"
    samples: int = 12
    layout: Layout = field(default_factory=lambda: Layout(rows=10, bushes_per_row=30))
    """Its bearing and place are drawn from the seed."""
    hedge: bool = False
    camera: CameraSettings = field(default_factory=lambda: CameraSettings(mount="servo"))
    flight: FlightSettings = field(default_factory=FlightSettings)
    wind_m_s: float = 2.0
    gps_drift_m: float = 0.0
    shaken_share: float = 0.0
    fault: InjectedFault | None = None
    weights: Weights = Weights.STANDARD
    stretch_m: float | None = None
    both_sides: bool = False

    def orchard(self) -> Orchard:
        """Home is on the headland, at the origin."""
        bearing_deg = float(np.random.default_rng([self.seed, 9]).uniform(0, 360))
        centre = (HEADLAND_M + self.layout.bushes_per_row * self.layout.bush_spacing_m / 2) * direction(
            bearing_deg
        )
        layout = replace(self.layout, row_bearing_deg=bearing_deg, centre_ne_m=(centre.real, centre.imag))
        return Orchard(layout, self.seed)

    def plan(self, orchard: Orchard, frame: LocalFrame) -> Plan:
        farm, rows = self.farm(orchard, frame), (self.stretch_m, self.both_sides)
        return make_plan(farm, self.sampling, self.samples, self.seed, False, *rows)

    def farm(self, orchard: Orchard, frame: LocalFrame) -> Field:
        """From what a grower would know: the outline, the spacings and the tallest bush."""
        layout = orchard.layout
        corners = tuple(map(frame.latlon, layout.corners_ne_m))
        block = Block(
            "Orchard",
            layout.shape.area,
            Outline(((corners,),)),
            layout.row_bearing_deg,
            layout.row_spacing_m,
            layout.bush_spacing_m,
            canopy_height_m=TALLEST_SHARE * layout.bush_height_m,
            hedge=self.hedge,
        )
        flight = replace(self.flight, home=frame.origin)
        return Field(f"Simulated orchard {self.seed}", (block,), (), flight, self.camera, "us", self.weights)

    @property
    def conditions(self) -> Conditions:
        world = World(wind_m_s=self.wind_m_s, gps_drift_m=self.gps_drift_m, shaken_share=self.shaken_share)
        return Conditions(world, seed=self.seed, has_gimbal=self.camera.mount == "gimbal")


def fly_trial(
    trial: Trial,
    card: Path,
    detector_for: DetectorMaker,
    aircraft_for: AircraftMaker = LockStep,
    tell: Teller = lambda text: None,
) -> FlownSurvey:
    orchard = trial.orchard()
    plan_for = partial(trial.plan, orchard)
    return fly_survey(
        orchard, plan_for, trial.conditions, card, detector_for, aircraft_for, trial.fault, tell
    )
