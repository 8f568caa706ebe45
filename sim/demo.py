"""Plan, fly, count and score on a generated orchard."""

from pathlib import Path

from edge.vision.detector import load_bush_detector
from mission.plan.export import write_plan
from sim.flight.aircraft import AircraftMaker, LockStep
from sim.flight.survey import Teller
from sim.flight.trial import Trial, fly_trial
from sim.results import Scored, clear_outputs, count_and_score


def run_demo(
    out: Path,
    trial: Trial,
    picks: int = 6,
    aircraft_for: AircraftMaker = LockStep,
    tell: Teller = lambda text: None,
    backend: str = "auto",
) -> Scored:
    clear_outputs(out)
    detector = load_bush_detector(backend=backend, weights=trial.weights)
    tell(f"Detectors on {detector.backend_name}")
    flown = fly_trial(trial, out / "card", lambda camera: detector, aircraft_for, tell)
    write_plan(flown.plan, out / "plan")
    return count_and_score(out, flown, picks, tell, backend)
