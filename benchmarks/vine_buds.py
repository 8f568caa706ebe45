"""The U-Net, the three FCN-MobileNets and the SIFT baseline, on rendered canes. Needs `make train`.

python benchmarks/vine_buds.py [FOLDER]

Scenes and trained models are kept in FOLDER, out/vine_buds by default, and are made only if missing.
"""

import subprocess
import sys
from pathlib import Path

from edge.common.cores import usable_cores
from edge.common.scores import table
from edge.vine.buds.baseline import evaluate_baseline, fit_baseline
from edge.vine.buds.components import buds_in
from edge.vine.buds.evaluate import read_labelled
from edge.vine.buds.find import bud_chances
from edge.vine.buds.metrics import BudScorer
from edge.vine.masks import labelled_photos
from edge.vine.segmenter import load_segmenter
from sim.scene.cane import write_dataset

SCENES_AND_SEEDS = {"training": (800, 1), "more": (1200, 2), "test": (200, 1000)}
RUNS = {
    "unet-first": "more --arch unet --epochs 380",
    "unet": "more --start unet-first/model.safetensors --epochs 480",
    "8s": "--arch 8s --epochs 240",
    "16s": "--arch 16s --epochs 80",
    "32s": "--arch 32s --epochs 80",
}


def prepare(folder):
    for name, (count, seed) in SCENES_AND_SEEDS.items():
        if not (folder / name).exists():
            write_dataset(folder / name, count, seed, usable_cores())
    for name, options in RUNS.items():
        if not (folder / name / "model.onnx").exists():
            program = [sys.executable, "-c", "from models.cli import main; main()", "train", "training"]
            subprocess.run(
                [*program, *options.split(), "--task", "bud", "--out", name], cwd=folder, check=True
            )


def network_scores(folder, name):
    """Also on the photos with one bud alone, since the paper drops the others."""
    segmenter = load_segmenter("bud", folder / name / "model.onnx", threads=usable_cores())
    scorers = {case: BudScorer() for case in ("all", "all, not clustered", "one bud")}
    for path, mask_path in labelled_photos(folder / "test"):
        image, truth = read_labelled(path, mask_path)
        chances = bud_chances(image, segmenter)
        for case, scorer in scorers.items():
            if case != "one bud" or len(truth) == 1:
                scorer.add(buds_in(chances, segmenter.confidence, "not" not in case), truth)
    return {f"{name}, {case}": scorer.scores() for case, scorer in scorers.items()}


def main():
    folder = Path(sys.argv[1] if sys.argv[1:] else "out/vine_buds")
    prepare(folder)
    scores = {case: each for name in RUNS for case, each in network_scores(folder, name).items()}
    scores["SIFT, all"] = evaluate_baseline(folder / "test", fit_baseline(folder / "training"))
    print(table("", {case: {"buds": each["buds"]} | each["detection"] for case, each in scores.items()}))
    for case in ("unet, all", "8s, all", "SIFT, all"):
        print("", table(case, scores[case]["measures"]), sep="\n")


if __name__ == "__main__":
    main()
