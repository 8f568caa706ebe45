"""Grapes. Imports nothing heavy, so that --help is quick."""

from pathlib import Path

from edge.common.weights import Weights
from edge.photos.fruit import Fruit, Models


def _load_models(berry_path: Path | None, plant_path: Path | None, backend: str, weights: Weights) -> Models:
    from edge.vine.berries import find_grapes
    from edge.vine.clusters import cluster_centres_px
    from edge.vine.segmenter import load_segmenter

    segmenter = load_segmenter("grape", berry_path, backend)
    return Models(
        segmenter,
        find_berries=lambda photo, box: find_grapes(photo, segmenter, box),
        count_clusters=lambda berries: len(cluster_centres_px(berries)),
    )


GRAPE = Fruit(
    name="grape",
    command="edge-vine count",
    plant="vine",
    plants="vines",
    classes=("berries",),
    colours_rgb=((255, 0, 255),),
    load_models=_load_models,
    model_task="grape",
    grows_in_bunches=True,
    # Palacios et al. 2022, section 3.3. That is a PVR of 1.1 to 10, even with leaves pulled.
    why_calibrate="In one study, 11% to 90% of a vine's grapes were hidden, so no stock PVR serves.",
)
