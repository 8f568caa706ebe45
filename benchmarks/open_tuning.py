"""The open berry model before and after training on 600 corrected berries. Needs `make train`.

python benchmarks/open_tuning.py DATA [--seed S] [--epochs N]

The berries are those of random drone crops in DATA/berry-crops, each taken as a photo of its own, as a grower
corrects a few squares of many photos. The score is on the windows of two other photos of that row.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path

from edge.common.weights import Weights
from edge.vision.detections import BERRY_CLASSES
from edge.vision.detector import load_berry_detector
from edge.vision.images import Photo
from edge.vision.labels import start_yolo_folder, write_labelled_image
from models.data.folders import read_folder
from models.evaluate import evaluate
from models.train import train
from models.training.settings import Settings

BERRIES = 600
EPOCHS = 80


def write_corrected(data: Path, out: Path, seed: int) -> None:
    crops = [
        each for each in read_folder(data / "berry-crops", BERRY_CLASSES) if each.group.startswith("MAX")
    ]
    random.Random(seed).shuffle(crops)
    start_yolo_folder(out, BERRY_CLASSES)
    berries = written = 0
    for crop in crops:
        if berries + len(crop.labels) > BERRIES:
            break
        write_labelled_image(out, f"crop{written}", Photo.open(crop.path).pixels(), crop.labels)
        berries, written = berries + len(crop.labels), written + 1
    print(f"{berries} berries in {written} crops")


def show(label: str, model: Path, data: Path) -> None:
    result = evaluate(load_berry_detector(model), read_folder(data / "drone-photos", BERRY_CLASSES))
    scores = result["at_model_confidence"]["scores"]["all"]
    print(label, *(f"{name} {scores[name]:.3f}" for name in ("f1", "precision", "recall")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        corrected, run = Path(scratch, "corrected"), Path(scratch, "run")
        write_corrected(args.data, corrected, args.seed)
        started_s = time.perf_counter()
        train([corrected], run, Settings(start=Weights.OPEN, epochs=args.epochs, seed=args.seed))
        print(f"Trained in {(time.perf_counter() - started_s) / 60:.1f} minutes")
        show("As shipped:", Weights.OPEN.model("berry"), args.data)
        show("After training:", run / "model.onnx", args.data)


if __name__ == "__main__":
    main()
