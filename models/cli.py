"""edge-model: make and judge networks."""

from contextlib import nullcontext
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from statistics import mean, stdev
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from edge.common.command import BackendOption, new_app, run
from edge.common.cores import usable_cores
from edge.common.errors import InputError
from edge.common.progress import progress_bar
from edge.common.staging import new_folder, require_new
from edge.common.weights import Weights
from models.score_lines import overall_f1, score_lines

if TYPE_CHECKING:
    from edge.vision.detector import Detector

app = new_app("Train, export and judge the networks for blueberries and for vineyards.")


class Task(StrEnum):
    """Which of the five networks a command is about."""

    BERRY = "berry"
    BUSH = "bush"
    GRAPE = "grape"
    CANOPY = "canopy"
    BUD = "bud"

    @property
    def segments(self) -> bool:
        return self not in (Task.BERRY, Task.BUSH)


USED_WITH = {
    Task.BERRY: "edge-count --berry-model",
    Task.BUSH: "edge-count --bush-model",
    Task.GRAPE: "edge-vine count --berry-model",
    Task.CANOPY: "edge-vine canopy segment --model",
    Task.BUD: "edge-vine buds find --model",
}


class Region(StrEnum):
    """The part of a photo whose berries are scored."""

    WHOLE = "whole"
    CROP = "crop"


class Split(StrEnum):
    """The photos of a labelled folder that are scored."""

    AUTO = "auto"
    TRAIN = "train"
    VAL = "val"
    TEST = "test"
    ALL = "all"


TaskOption = Annotated[Task, Option(help="Which network.")]
ModelOption = Annotated[Path | None, Option(help="An ONNX file; by default the shipped one.")]
WeightsOption = Annotated[Weights, Option(help="The open weights are free for commercial use.")]
RenameOption = Annotated[
    list[str] | None, Option(metavar="OLD=NEW", help="Take a class as green, blue, bush or ignore.")
]


@app.command()
def train(
    data: Annotated[list[Path], Argument(help="YOLO or COCO folders; mask folders for a vineyard.")],
    out: Annotated[Path, Option(help="Folder for the run. Repeat the command to resume it.")],
    task: TaskOption = Task.BERRY,
    arch: Annotated[
        str | None,
        Option(help="berry, teacher or yolov5s; for bushes yolov5s or small; for buds unet, 8s, 16s or 32s."),
    ] = None,
    start: Annotated[
        str | None,
        Option(
            "--start",
            "--weights",
            help="standard (the default, where it fits), open, imagenet, scratch or a checkpoint.",
        ),
    ] = None,
    epochs: Annotated[int, Option(min=1, help="Of 25 batches on a CPU, 250 on a GPU.")] = 40,
    minutes: Annotated[float | None, Option(min=0.01, help="Train this long, in place of --epochs.")] = None,
    folds: Annotated[int, Option(min=1, help="Cross-validate over this many folds.")] = 1,
    share: Annotated[list[float] | None, Option(help="How often to draw from each folder, in order.")] = None,
    rename: RenameOption = None,
    batch: Annotated[int | None, Option(min=2, help="Windows in a batch.")] = None,
    learning_rate: Annotated[float | None, Option(min=1e-6, help="At its peak.")] = None,
    workers: Annotated[int | None, Option(min=0, help="Processes that feed a GPU.")] = None,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Train a network, export it, and score it on photos that it did not see."""
    _require("timm" if task.segments else "ultralytics")
    from models import train as training
    from models.training.settings import Settings

    shares, renames = tuple(share or ()), _renames(rename)
    settings = Settings(
        task.value, arch, start, epochs, minutes, folds, shares, renames, batch, learning_rate, workers, seed
    )
    results = training.train(data, out, settings)
    for metrics in results:
        print(*score_lines(metrics), sep="\n")
    if folds > 1:
        f1 = list(map(overall_f1, results))
        print(f"F1 over {folds} folds: mean {mean(f1):.3f}, standard deviation {stdev(f1):.3f}")
        out /= f"fold{1 + f1.index(max(f1))}"
    print(f"Use it with: {USED_WITH[task]} {out / 'model.onnx'}")
    if settings.starting_weights is Weights.OPEN:
        print("Add --weights open, so that the other model is free for commercial use too.")
    elif start != "scratch":
        free_start = "scratch" if task.segments else "open"
        print(
            "A model has the terms of the weights that it started from, and the standard ones are for "
            f"non-commercial use only. For commercial use, train with --start {free_start}."
        )


@app.command()
def export(
    model: Annotated[Path, Argument(help="A checkpoint; or an .onnx file, to rename its classes.")],
    out: Annotated[Path, Option(help="The .onnx file to write.")],
    confidence: Annotated[
        float | None, Option(min=0.01, max=0.99, help="The threshold that it carries.")
    ] = None,
    rename: RenameOption = None,
) -> None:
    """Write FP16 ONNX that TensorRT 8.2 accepts, checked against the checkpoint."""
    if out.exists() or out.suffix != ".onnx":
        raise InputError(f"{out}: --out must be a new file whose name ends in .onnx.")
    if model.suffix == ".onnx":
        _require("onnx")
        from models.onnx_file import relabel

        relabel(model, out, confidence, _renames(rename))
        print(f"Wrote {out}.")
        return
    if model.suffix == ".safetensors":
        _require("timm")
        from models.segmenting import checkpoints

        checkpoints.export(model, out, confidence)
    else:
        _require("ultralytics")
        from models.training import export as exporting

        exporting.export(model, out, confidence, _renames(rename))
    print(f"Wrote {out}, which agrees with the checkpoint.")


@app.command()
def evaluate(
    data: Annotated[Path, Argument(help="A YOLO, COCO or mask folder, or photos with a points.csv.")],
    out: Annotated[Path | None, Option(help="A new folder for metrics.json and pictures.")] = None,
    task: TaskOption = Task.BERRY,
    model: ModelOption = None,
    split: Annotated[Split, Option(help="auto takes val, else test, else all.")] = Split.AUTO,
    group: Annotated[list[str] | None, Option(help="Only this photo or group.")] = None,
    region: Annotated[Region, Option(help="crop keeps to the centre bush's berries.")] = Region.WHOLE,
    bush_model: ModelOption = None,
    rename: RenameOption = None,
    backend: BackendOption = "auto",
    weights: WeightsOption = Weights.STANDARD,
) -> None:
    """Score a network on labelled photos."""
    from models import evaluate as evaluation
    from models.data.folders import read_folder
    from models.data.splits import select

    if task is not Task.BERRY and region is Region.CROP:
        raise InputError("--region crop is for berry models.")
    if task.segments and weights is Weights.OPEN:
        raise InputError("there are open weights only for berry and bush; leave out --weights.")
    require_new(out)
    if task.segments:
        from edge.vine.segmenter import load_segmenter
        from models.segmenting import evaluate as mask_evaluation
        from models.segmenting.folders import read_mask_folder

        segmenter = load_segmenter(task.value, model, backend, usable_cores())
        masked = select(read_mask_folder(data, task), split, group or ())
        with new_folder(out) if out else nullcontext() as staging, progress_bar() as progress:
            metrics = mask_evaluation.evaluate(segmenter, masked, staging, progress)
    else:
        detector = _detector(task, model, backend, weights)
        examples = select(read_folder(data, detector.classes, _renames(rename)), split, group or ())
        crop_with = _detector(Task.BUSH, bush_model, backend, weights) if region is Region.CROP else None
        with new_folder(out) if out else nullcontext() as staging, progress_bar() as progress:
            metrics = evaluation.evaluate(detector, examples, staging, crop_with, progress)
    print(*score_lines(metrics), sep="\n")
    if out:
        key = (
            "each class in a colour" if task is Task.CANOPY else "hits white, misses yellow, false alarms red"
        )
        print(f"Pictures are in {out / 'pictures'}: {key}.")


@app.command()
def prelabel(
    photos: Annotated[Path, Argument(help="A folder of photos.")],
    out: Annotated[Path, Option(help="A new folder for the files to import.")],
    task: TaskOption = Task.BERRY,
    model: ModelOption = None,
    backend: BackendOption = "auto",
    weights: WeightsOption = Weights.STANDARD,
) -> None:
    """Write detections for correction in CVAT or Label Studio."""
    from models import prelabel as prelabelling

    if task.segments:
        raise InputError("prelabel is for berry and bush; edge-vine canopy label makes masks.")
    with new_folder(out) as staging, progress_bar() as progress:
        labelled, skipped = prelabelling.prelabel(
            _detector(task, model, backend, weights), photos, staging, progress
        )
    for name, reason in skipped.items():
        print(f"Skipped {name}: {reason}")
    print(f"Labelled {labelled} photos. Import {out / 'cvat-coco.json'} or {out / 'label-studio.json'}.")


def _require(module: str) -> None:
    if find_spec(module) is None:
        raise InputError(
            "this needs the training libraries: run `make train`, or pip install '.[train]' in the project."
        )


def _renames(pairs: list[str] | None) -> dict[str, str]:
    if unpaired := [pair for pair in pairs or () if "=" not in pair]:
        raise InputError(f'--rename "{unpaired[0]}" needs the new name too, as in "{unpaired[0]}=green".')
    return dict(pair.rsplit("=", 1) for pair in pairs or ())


def _detector(task: Task, model: Path | None, backend: str, weights: Weights) -> "Detector":
    from edge.vision.detector import load_berry_detector, load_bush_detector

    load = load_berry_detector if task is Task.BERRY else load_bush_detector
    return load(model, backend, usable_cores(), weights)


def main() -> None:
    run(app)
