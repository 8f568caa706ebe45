"""Blueberries as a crop to count. The networks are imported when they are loaded, so that --help is quick."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from edge.common.weights import Weights
from edge.photos.fruit import Fruit, Models

if TYPE_CHECKING:
    from edge.vision.detections import Detections
    from edge.vision.images import Photo

SIDE_VIEW_CONFIDENCE = 0.4
"""The shipped bush model's own is lower, to find faint crowns from above, and can take ground for a bush."""


def _load_models(berry_path: Path | None, bush_path: Path | None, backend: str, weights: Weights) -> Models:
    """The shipped bush model is loaded only if a photo needs it; a user's at once, so that a fault shows."""
    from edge.vision.berries import find_berries
    from edge.vision.bushes import find_bushes
    from edge.vision.colour import find_recolouring
    from edge.vision.detector import load_berry_detector, load_bush_detector

    berry = load_berry_detector(berry_path, backend, weights=weights)
    bush = cache(lambda: load_bush_detector(bush_path, backend, weights=weights))

    def find_plants(photo: "Photo") -> "Detections":
        found = find_bushes(photo, bush())
        return found if bush_path else found[found.confidences >= SIDE_VIEW_CONFIDENCE]

    return Models(
        berry,
        find_berries=lambda photo, box: find_berries(photo, berry, box),
        plant_sha256=bush().sha256 if bush_path else weights.sha256("bush"),
        find_plants=find_plants,
        find_recolouring=find_recolouring,
    )


BLUEBERRY = Fruit(
    name="blueberry",
    command="edge-count",
    plant="bush",
    plants="bushes",
    classes=("green", "blue"),
    colours_rgb=((0, 230, 0), (0, 70, 255)),
    load_models=_load_models,
    model_task="berry",
    ripe_class=1,
    has_plant_model=True,
    pvr_by_canopy=True,
    paper_pvr=2.76,  # pooled over the 15 views of Nguyen et al.'s Tables 18 to 20, with their detector
    # 2.3 to 3.7 in that paper, 5.1 in Florida, and 7 to 9 with our detector on rendered bushes.
    pvr_range=(2.3, 9.0),
    why_calibrate="A bush can hold from 2.3 to 9 berries for each one that shows.",
)
