"""Yield error over whole simulated flights, with the shipped detectors in the loop.

    python benchmarks/yield_error.py [--flights 5] [--out out/yield-error]

A finished flight is kept, so a stopped run carries on; a new model starts afresh.
"""

import argparse
import hashlib
import json
from pathlib import Path
from statistics import median

from edge.common.weights import Weights
from sim.demo import SCORE_NAME, run_demo
from sim.flight.trial import Trial
from sim.scene.orchard import Layout

SAMPLES, PICKS = 40, 10


def flight_score(folder: Path, trial: Trial) -> dict:
    stored = folder / SCORE_NAME
    return (stored.exists() and json.loads(stored.read_bytes())) or run_demo(folder, trial, PICKS).score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flights", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=501)
    parser.add_argument("--out", type=Path, default=Path("out/yield-error"))
    args = parser.parse_args()
    models = hashlib.sha256(
        Weights.STANDARD.model("berry").read_bytes() + Weights.STANDARD.model("bush").read_bytes()
    ).hexdigest()[:8]
    errors = []
    for seed in range(args.first_seed, args.first_seed + args.flights):
        trial = Trial(seed=seed, samples=SAMPLES, layout=Layout(rows=20, bushes_per_row=60))
        score = flight_score(args.out / f"{models}-{seed}", trial)
        truth = score["true_berries_per_acre"]
        error, low, high = (score[name] / truth - 1 for name in ("estimated_berries_per_acre", "low", "high"))
        errors.append(abs(error))
        captured = score["samples_captured"]
        print(f"seed {seed}: {captured} samples, error {error:+.1%} ({low:+.1%} to {high:+.1%})", flush=True)
    print(f"median error {median(errors):.1%}")


if __name__ == "__main__":
    main()
