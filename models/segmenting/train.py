"""Training a segmenter: what train.py needs to know of one."""

from collections.abc import Sequence
from pathlib import Path

import torch

from edge.common.cores import usable_cores
from edge.common.errors import InputError
from edge.common.weights import Weights
from edge.vine.segmenter import Segmenter
from models.segmenting.checkpoints import SegmenterCheckpoint, export, read_checkpoint, write_checkpoint
from models.segmenting.evaluate import evaluate
from models.segmenting.fit import fit
from models.segmenting.folders import MaskExample, read_mask_folder
from models.segmenting.networks import find_segmenter_architecture
from models.segmenting.windows import load_scaled_photo
from models.training.settings import SHIPPED, Settings

EVEN_ODDS = 0.5


class SegmenterTraining:
    """The steps of a training run that are particular to segmenters."""

    def __init__(self, settings: Settings) -> None:
        if settings.renames:
            raise InputError("--rename is for detectors; name a mask's classes in classes.txt.")
        self._settings, self._architecture = (
            settings,
            find_segmenter_architecture(settings.task, settings.architecture),
        )
        shipped = SHIPPED / f"{settings.task}.safetensors"
        if settings.starting_weights is Weights.OPEN:
            raise InputError("there are open weights only for berry and bush; use --start scratch.")
        self._start = settings.start or (str(shipped) if shipped.exists() else "imagenet")
        if settings.starting_weights:
            self._start = str(shipped)
        if self._start not in ("imagenet", "scratch"):
            trained = read_checkpoint(Path(self._start)).architecture
            if trained.task != settings.task or (settings.architecture and trained != self._architecture):
                raise InputError(
                    f"{self._start} is a {trained.task} model of architecture {trained.name}; "
                    "use --start imagenet."
                )
            self._architecture = trained

    def read(self, folder: Path) -> list[MaskExample]:
        return read_mask_folder(folder, self._settings.task)

    def is_labelled(self, example: MaskExample) -> bool:
        if example.centres_px is not None:
            return len(example.centres_px) > 0
        mask = example.mask()
        return mask is not None and bool(mask.any())

    def run(
        self, training: Sequence[Sequence[MaskExample]], validation: Sequence[MaskExample], folder: Path
    ) -> None:
        task = self._settings.task
        sources = [[load_scaled_photo(example, task) for example in examples] for examples in training]
        torch.manual_seed(self._settings.seed)
        if self._start in ("imagenet", "scratch"):
            network = self._architecture.build(pretrained=self._start == "imagenet")
        else:
            network = read_checkpoint(Path(self._start)).network
        (folder / "run").mkdir(parents=True, exist_ok=True)
        shares = self._settings.shares_of(sources)
        fit(network, self._architecture, sources, shares, self._settings, folder / "run" / "state.pt")

        def publish(confidence: float) -> Segmenter:
            write_checkpoint(
                SegmenterCheckpoint(network, self._architecture, confidence), folder / "model.safetensors"
            )
            export(folder / "model.safetensors", folder / "model.onnx")
            return Segmenter(folder / "model.onnx", task, threads=usable_cores())

        segmenter = publish(EVEN_ODDS)
        if task != "canopy":
            segmenter = publish(evaluate(segmenter, validation)["best_confidence"])
        evaluate(segmenter, validation, folder)
