"""Fly a user's own plan over an orchard grown on its blocks, then count and score."""

from pathlib import Path

from edge.common.errors import InputError
from edge.vision.detector import load_bush_detector
from mission.onboard.service import require_automatic
from mission.plan.export import write_plan
from mission.plan.plan import PLAN_NAME, Plan, read_plan
from sim.flight.aircraft import AircraftMaker, LockStep
from sim.flight.harness import InjectedFault
from sim.flight.survey import Teller, fly_plan
from sim.flight.world import World
from sim.results import Scored, clear_outputs, count_and_score


def rehearse(
    plan: Plan,
    out: Path,
    world: World,
    seed: int = 1,
    picks: int = 6,
    fault: InjectedFault | None = None,
    aircraft_for: AircraftMaker = LockStep,
    tell: Teller = lambda text: None,
    backend: str = "auto",
) -> Scored:
    require_automatic(plan)
    if fault and fault.finished >= len(plan.sites):
        raise InputError(
            f"the fault is to strike at sample {fault.finished + 1}, and the plan has {len(plan.sites)}; "
            "give a smaller number after the @."
        )
    # The user's own plan may be the one in `out`, and is then left as it is.
    in_place = (out / "plan" / PLAN_NAME).is_file() and read_plan(out / "plan") == plan
    detector = load_bush_detector(backend=backend, weights=plan.survey.field.weights)
    clear_outputs(out, keep=["plan"] if in_place else [])
    tell(f"Detectors on {detector.backend_name}")
    flown = fly_plan(plan, world, seed, out / "card", lambda camera: detector, aircraft_for, fault, tell)
    if not in_place:
        write_plan(plan, out / "plan")
    return count_and_score(out, flown, picks, tell, backend)
