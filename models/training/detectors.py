"""Training a detector: what train.py needs to know of one."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from scipy.special import logit

from edge.common.cores import usable_cores
from edge.common.errors import InputError
from edge.common.weights import Weights
from edge.vision.classes import CLASSES_BY_TASK
from edge.vision.detector import Detector
from edge.vision.network import DEFAULT_CONFIDENCE
from models.architectures import Architecture, find_architecture
from models.data.example import Example
from models.data.folders import read_folder
from models.data.pieces import load_pieces
from models.data.windows import WindowMaker
from models.evaluate import evaluate
from models.training.checkpoints import read_checkpoint, write_checkpoint
from models.training.device import steps_per_epoch
from models.training.export import export
from models.training.ranges import input_peaks
from models.training.settings import SHIPPED, Settings
from models.training.trainer import Windows, WindowTrainer

SCRATCH_LEARNING_RATE = 3e-3
FINE_TUNING_LEARNING_RATE = 5e-4
OPEN_LEARNING_RATE = 2e-3
"""The open weights know only rendered plants, so real photos have more to teach them."""
USUAL_CONFIDENCE, USUAL_CONFIDENCE_LABELS = 0.3, 300
"""Where our networks' best threshold lies, and how many validation labels that knowledge is worth."""
BALANCING_SHARE = 0.75
CPU_BATCH_PIXELS, GPU_BATCH_PIXELS = 2**20, 2**22


class DetectorTraining:
    """The steps of a training run that are particular to detectors."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._architecture, self._start = _starting_point(settings)

    def read(self, folder: Path) -> list[Example]:
        return read_folder(folder, CLASSES_BY_TASK[self._settings.task], self._settings.renames)

    def is_labelled(self, example: Example) -> bool:
        return len(example.labels) > 0

    def run(self, training: Sequence[Sequence[Example]], validation: Sequence[Example], folder: Path) -> None:
        last = _fit(training, folder / "run", self._architecture, self._start, self._settings)
        _finish(last, validation, folder, self._architecture)


def _starting_point(settings: Settings) -> tuple[Architecture, Path | None]:
    architecture = find_architecture(settings.task, settings.architecture)
    if settings.start is None and architecture == find_architecture(settings.task):
        settings = replace(settings, start=Weights.STANDARD)
    if settings.start is None or settings.start == "scratch":
        return architecture, None
    weights = settings.starting_weights
    path = SHIPPED / f"{weights.stem(settings.task)}.pt" if weights else Path(settings.start)
    trained = read_checkpoint(path).architecture
    if trained is None:  # it brings its own network, and is fed as the paper's is
        return find_architecture(settings.task, "yolov5s"), path
    if trained.task != settings.task or (settings.architecture and trained != architecture):
        raise InputError(
            f"{path} is a {trained.task} model of architecture {trained.name}; use --start scratch."
        )
    return trained, path


def _fit(
    training: Sequence[Sequence[Example]],
    run: Path,
    architecture: Architecture,
    start: Path | None,
    settings: Settings,
) -> Path:
    last, finished = run / "weights" / "last.pt", run / "finished"
    if finished.exists():
        return last
    sources = [load_pieces(examples, architecture) for examples in training]
    on_gpu = torch.cuda.is_available()
    width, height = architecture.window_px
    batch = settings.batch or max(4, (GPU_BATCH_PIXELS if on_gpu else CPU_BATCH_PIXELS) // (width * height))
    overrides = {
        "model": str(start or architecture.definition),
        "resume": last.exists() and str(last),
        "save_dir": str(run.resolve()),
        "device": "0" if on_gpu else "cpu",
        "workers": settings.feeding_workers,
        "epochs": settings.epochs,
        "time": settings.minutes and settings.minutes / 60,
        "batch": batch,
        "nbs": batch,
        "imgsz": width,
        "lr0": settings.learning_rate or _usual_learning_rate(start, settings),
        "seed": settings.seed,
    }
    windows = Windows(
        WindowMaker(sources, settings.shares_of(sources), architecture), steps_per_epoch() * batch
    )
    trainer = WindowTrainer(windows, CLASSES_BY_TASK[architecture.task], overrides)
    torch.backends.cudnn.benchmark = True
    if not on_gpu:
        torch.set_num_threads(usable_cores())  # Ultralytics leaves a core idle
    trainer.train()
    finished.touch()
    return last


def _usual_learning_rate(start: Path | None, settings: Settings) -> float:
    if settings.starting_weights is Weights.OPEN:
        return OPEN_LEARNING_RATE
    return FINE_TUNING_LEARNING_RATE if start else SCRATCH_LEARNING_RATE


def steadied_confidence(best: float, labels: int) -> float:
    """The best threshold on a few labels is mostly chance, so it is drawn towards the usual one."""
    trust = labels / (labels + USUAL_CONFIDENCE_LABELS)
    return round(trust * best + (1 - trust) * USUAL_CONFIDENCE, 2)


def _finish(last: Path, validation: Sequence[Example], folder: Path, architecture: Architecture) -> None:
    """Export with the confidence that gives the best F1 on the validation photos."""
    checkpoint, model = folder / "model.pt", folder / "model.onnx"
    peaks = (
        input_peaks(read_checkpoint(last).network, validation, architecture)
        if architecture.runs_in_int8
        else {}
    )

    def publish(confidence: float, blue_confidence: float) -> Detector:
        network = read_checkpoint(last).network
        # Finding one colour more readily biases the ripe share. Blue also has fewer false alarms, so
        # even recalls would undercount it: go part of the way. Shifting its odds keeps one threshold.
        for branch in network.model[-1].cv3:
            branch[-1].bias.data[1:] += BALANCING_SHARE * (logit(confidence) - logit(blue_confidence))
        write_checkpoint(network, architecture, confidence, peaks, checkpoint)
        export(checkpoint, model)
        return Detector(model, CLASSES_BY_TASK[architecture.task], threads=usable_cores())

    trial = evaluate(publish(DEFAULT_CONFIDENCE, DEFAULT_CONFIDENCE), validation)
    labels = sum(len(example.labels) for example in validation)
    chosen = (
        steadied_confidence(trial[name], labels)
        for name in ("best_confidence", "blue_confidence_for_even_recall")
    )
    evaluate(publish(*chosen), validation, folder)
