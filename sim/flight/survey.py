"""Flying a plan over an orchard, in as many sorties as it takes, and scoring the photos."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from edge.card.record import RECORD_NAME, FlightRecord, read_record
from edge.field.frame import LocalFrame
from edge.vision.camera import Pose
from mission.onboard.resume import samples_left
from mission.perception.detection import BushDetector
from mission.plan.plan import Plan
from sim.flight.aircraft import AircraftMaker, Conditions, LockStep
from sim.flight.camera import SimCamera
from sim.flight.detectors import MistakenDetector, Mistakes
from sim.flight.harness import Harness, InjectedFault, Outcome
from sim.flight.scoring import ScoredPhoto, score_photo
from sim.flight.setup import battery_parameters
from sim.flight.world import World
from sim.scene.orchard import Orchard

DetectorMaker = Callable[[SimCamera], BushDetector]
Teller = Callable[[str], None]


@dataclass(frozen=True)
class FlownSurvey:
    """What a simulated survey left on its card, beside the truth."""

    orchard: Orchard
    plan: Plan
    record: FlightRecord
    sorties: list[Outcome]
    photos: list[ScoredPhoto]
    """Those that were kept."""


def fly_plan(
    plan: Plan,
    world: World,
    seed: int,
    card: Path,
    detector_for: DetectorMaker,
    aircraft_for: AircraftMaker = LockStep,
    fault: InjectedFault | None = None,
    tell: Teller = lambda text: None,
) -> FlownSurvey:
    """Over an orchard that is grown on the plan's blocks."""
    orchard = world.grow(plan.survey.field, LocalFrame(plan.home), seed)
    conditions = Conditions(world, plan.home, seed, has_gimbal=plan.survey.field.camera.mount == "gimbal")
    return fly_survey(orchard, lambda frame: plan, conditions, card, detector_for, aircraft_for, fault, tell)


def fly_survey(
    orchard: Orchard,
    plan_for: Callable[[LocalFrame], Plan],
    conditions: Conditions,
    card: Path,
    detector_for: DetectorMaker,
    aircraft_for: AircraftMaker,
    fault: InjectedFault | None,
    tell: Teller,
) -> FlownSurvey:
    """Each sortie has a fresh aircraft. One that meets trouble, or ends no sample, is the last."""
    world, sorties, ended = conditions.world, list[Outcome](), 0
    mistakes, stills = Mistakes(orchard, world), dict[float, Pose]()
    while True:
        conditions = replace(conditions, sortie=len(sorties))
        with closing(aircraft_for(orchard, conditions)) as aircraft:
            if not sorties:
                plan, frame = plan_for(aircraft.frame), aircraft.frame
            camera = SimCamera(orchard, plan.survey.field.camera, world, conditions.sortie_seed)
            detector = MistakenDetector(detector_for(camera), camera, mistakes)
            # Only the first battery is the used one.
            charge = 1.0 if sorties else world.battery_charge
            aircraft.station.set_parameters(
                weather_parameters(world, conditions.seed) | battery_parameters(charge)
            )
            due = fault and replace(fault, finished=fault.finished - ended)
            sorties.append(last := Harness(aircraft, camera, detector, plan, card, due, tell).fly())
        stills |= {last.boot_unix_s + pose.time_s: pose for pose in camera.stills}
        record = read_record(card / RECORD_NAME)
        ended_before, ended = ended, len(record.ended)
        if last.trouble or last.fault_struck or ended == ended_before or not _samples_to_fly(plan, record):
            break
    photos = []
    for photo in record.photos:
        if not photo.rejected:
            pose = stills[min(stills, key=lambda unix_s: abs(unix_s - photo.time.timestamp()))]
            photos.append(score_photo(photo, pose, orchard, camera.lens, frame, mistakes.weeds))
    return FlownSurvey(orchard, plan, record, sorties, photos)


def weather_parameters(world: World, seed: int) -> dict[str, float]:
    from_deg = float(np.random.default_rng([seed, 10]).integers(360))
    return {"SIM_WIND_SPD": world.wind_m_s, "SIM_WIND_DIR": from_deg, "SIM_WIND_TURB": world.wind_m_s / 5}


def _samples_to_fly(plan: Plan, record: FlightRecord) -> list[int]:
    """A pilot would not spend another battery on a block that was given up."""
    given_up = {name for name, measured in record.rows_measured.items() if measured.problem}
    return [
        sample for sample in samples_left(plan, record) if plan.survey.block_of(sample).name not in given_up
    ]
