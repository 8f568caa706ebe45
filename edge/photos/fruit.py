"""What sets one crop apart from another. Imports nothing heavy, so that --help is quick."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from edge.common.weights import Weights

if TYPE_CHECKING:
    from edge.vision.colour import Recolouring
    from edge.vision.detections import Box, Detections
    from edge.vision.images import Image, Photo
    from edge.vision.network import Network
    from edge.vision.scales import Berries


@dataclass(frozen=True)
class Models:
    """The loaded networks that count one fruit. Each thread has its own."""

    berry: Network
    find_berries: Callable[[Photo, Box | None], Berries]
    plant_sha256: str | None = None
    find_plants: Callable[[Photo], Detections] | None = None
    find_recolouring: Callable[[Image], Recolouring | None] | None = None
    """None for a crop whose usual colours are not known.

    Its photos are then neither recoloured nor judged.
    """
    count_clusters: Callable[[Detections], int] | None = None
    """How many clusters some berries make, for a fruit that grows in bunches."""


@dataclass(frozen=True, kw_only=True)
class Fruit:
    """A crop that can be counted: its words, its classes of berry and its networks."""

    name: str
    """The word for it in field files, calibrations and summaries."""
    command: str
    plant: str
    plants: str
    classes: tuple[str, ...]
    """The count columns, by class number."""
    colours_rgb: tuple[tuple[int, int, int], ...]
    """The colour that marks each class: one that neither the fruit nor the foliage has."""
    load_models: Callable[[Path | None, Path | None, str, Weights], Models]
    """Takes the user's own berry and plant models, if any, the back end's name, and the set for the rest."""
    model_task: str
    """The name of its berry model among the shipped weights, and in `edge-model`."""
    ripe_class: int | None = None
    """None if its model can't tell ripe berries."""
    has_plant_model: bool = False
    """Without one, a photo that has no box is taken to frame one plant."""
    grows_in_bunches: bool = False
    """If it does, its clusters are counted too."""
    pvr_by_canopy: bool = False
    """Whether the foliage mask and the prior of a bush's load, learnt on rendered bushes, apply to it."""
    paper_pvr: float | None = None
    pvr_range: tuple[float, float] | None = None
    """The PVRs that are known, for a range without a calibration.

    None if they differ too much even for that.
    """
    why_calibrate: str

    @property
    def has_open_weights(self) -> bool:
        return Weights.OPEN.model(self.model_task).is_file()
