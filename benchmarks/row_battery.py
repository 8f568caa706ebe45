"""How many bushes one battery surveys: edge-plan's own choice for a block of one hectare, in a 4 m/s wind.

    python benchmarks/row_battery.py [--seeds 801 802] [--count DIR] [--ideal]

The video is rendered and the shipped detector steers. Stills are rendered small, which is far quicker, unless
--count names a folder: they are then full size, and are counted and calibrated there as edge-sim does.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.flight import CAMERA
from edge.vision.detector import load_bush_detector
from mission.cameras.source import VIDEO_WIDTH_PX
from mission.plan.design import choose_plan
from sim.flight.detectors import IdealDetector
from sim.flight.scoring import plants_by_bush, wrongly_joined
from sim.flight.survey import FlownSurvey
from sim.flight.trial import Trial, fly_trial
from sim.results import clear_outputs, count_and_score
from sim.scene.orchard import Layout

PICKS = 10


class ChosenTrial(Trial):
    def plan(self, orchard, frame):
        sides = None if self.both_sides else False
        return choose_plan(self.farm(orchard, frame), "row", sides, batteries=1, seed=self.seed).plan


HECTARE = ChosenTrial(
    layout=Layout(rows=33, bushes_per_row=84),
    camera=replace(CAMERA, mount="gimbal"),
    wind_m_s=4,
    gps_drift_m=1.5,
    both_sides=True,
)


def summary(flown: FlownSurvey) -> str:
    first = flown.sorties[0]
    photos = [each for each in flown.photos if each.photo.sample in first.sample_s]
    plants = plants_by_bush(photos)
    cut = {(each.photo.sample, each.photo.bush) for each in photos if not each.whole}
    passed = [
        {each.bush.index for each in photos if each.bush and each.photo.sample == sample}
        for sample in first.sample_s
    ]
    # Living bushes are numbered along each row.
    skipped = sum(max(own) - min(own) + 1 - len(own) for own in passed if own)
    return (
        f"{len(plants)} bushes ({len(set().union(*passed))} different plants) in {len(first.sample_s)} of "
        f"{len(flown.plan.sites)} rows and {first.flight_s:.0f} s "
        f"(planned {flown.plan.sorties[0].duration_s:.0f}); "
        f"{len(plants) - len(cut)} whole in every photo, {sum(len(own) > 1 for own in plants.values())} "
        f"from both sides, {wrongly_joined(photos)} wrongly joined, {skipped} skipped; "
        f"{len(photos)} photos kept and {sum(bool(each.rejected) for each in flown.record.photos)} rejected; "
        f"clearance {first.min_clearance_m:.2f} m"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[801, 802, 803])
    parser.add_argument("--count", type=Path, metavar="DIR")
    parser.add_argument("--ideal", action="store_true", help="a detector that is told where the bushes are")
    parser.add_argument("--one-side", action="store_true")
    parser.add_argument("--mount", default="gimbal", choices=["gimbal", "servo", "fixed"])
    args = parser.parse_args()
    detector = load_bush_detector()

    def shipped(camera):
        if not args.count:
            camera.full_size = camera.lens.at_width(VIDEO_WIDTH_PX)
        return detector

    for seed in args.seeds:
        camera = replace(HECTARE.camera, mount=args.mount)
        trial = replace(HECTARE, seed=seed, camera=camera, both_sides=not args.one_side)
        with TemporaryDirectory() as folder:
            out = args.count / str(seed) if args.count else Path(folder)
            clear_outputs(out)
            flown = fly_trial(trial, out / "card", IdealDetector.with_tiny_camera if args.ideal else shipped)
            print(f"seed {seed}: {summary(flown)}", flush=True)
            if args.count:
                started_s = time.process_time()
                score = count_and_score(out, flown, PICKS, lambda text: None, "auto").score
                shown = {name: value for name, value in score.items() if name != "said"}
                print(f"  counted in {time.process_time() - started_s:.0f} s of CPU: {shown}", flush=True)


if __name__ == "__main__":
    main()
