"""Learns edge/photos/plant_mask.json. Boxes and berries are the renderer's own, so no detector has a part.

python -m sim.learning.mask [--renders out/rendered-blocks]
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from sklearn.neural_network import MLPClassifier

from edge.photos.plant_mask import WEIGHTS_PATH, Clues, Mask, PixelModel, Plane
from edge.vision.detections import Box
from edge.vision.images import Image, Photo
from sim.learning.blocks import (
    DEFAULT_FOLDER,
    OWNER_STEP_PX,
    USUAL_TO_LEARN_FROM,
    VARIED_TO_LEARN_FROM,
    Owner,
    RenderedView,
    views_of,
)

HIDDEN_UNITS = (8, 12)
PIXELS_PER_PHOTO = 1500


def true_mask(view: RenderedView, box: Box, shape: tuple[int, ...]) -> Mask:
    x1, y1, x2, y2 = (round(edge_px / OWNER_STEP_PX) for edge_px in box)
    is_bush = (view.owners[y1:y2, x1:x2] != Owner.GROUND).astype(np.float32)
    return np.asarray(cv2.resize(is_bush, shape[::-1], interpolation=cv2.INTER_AREA) > 0.5)


def through_another_camera(photo: Photo, rng: np.random.Generator) -> Photo:
    """With another tone curve, exposure, white balance and sharpening."""
    gamma, sharpening = rng.uniform(0.7, 1.3), rng.uniform(-0.5, 2)
    gains = rng.lognormal(0, 0.07, 3) * rng.uniform(0.85, 1.25)
    levels = (255 * (np.linspace(0, 1, 256)[:, None] ** gamma * gains).clip(0, 1)).astype(np.uint8)

    def change(image: Image) -> Image:
        toned = cv2.LUT(image, levels[None])
        soft = cv2.GaussianBlur(toned, (0, 0), 1.5)
        return np.asarray(cv2.addWeighted(toned, 1 + sharpening, soft, -sharpening, 0), np.uint8)

    return photo.changed(change)


def learn_pass(
    clues: Sequence[Plane], truths: Sequence[Mask], units: int, rng: np.random.Generator
) -> PixelModel:
    drawn = [rng.choice(truth.size, PIXELS_PER_PHOTO) for truth in truths]
    x = np.hstack([each.reshape(len(each), -1)[:, at] for each, at in zip(clues, drawn, strict=True)]).T
    y = np.hstack([truth.ravel()[at] for truth, at in zip(truths, drawn, strict=True)])
    fitted = MLPClassifier((units,), batch_size=512, learning_rate_init=0.003, random_state=0).fit(x, y)
    print(f"{fitted.score(x, y):.1%} of the pixels learnt from are right")
    hidden, output = map(np.vstack, zip(fitted.coefs_, fitted.intercepts_, strict=True))
    return PixelModel(hidden, output[:, 0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--renders", type=Path, default=DEFAULT_FOLDER)
    folder, rng = parser.parse_args().renders, np.random.default_rng(0)
    clues, firsts, truths = [], [], []
    for block in (*USUAL_TO_LEARN_FROM, *VARIED_TO_LEARN_FROM):
        for view in views_of(block, folder):
            if view.is_first_side and not view.along_m:
                photo, box = through_another_camera(Photo.open(view.path), rng), view.box_px
                berries = view.showing.centred_in(box)
                # Detectors differ in how many of the berries they find.
                clues.append(Clues(photo, box, berries[rng.random(len(berries)) < rng.uniform(0.5, 1.2)]))
                firsts.append(clues[-1].first())
                truths.append(true_mask(view, box, firsts[-1].shape[1:]))
    first = learn_pass(firsts, truths, HIDDEN_UNITS[0], rng)
    seconds = [each.second(first.chances(planes)) for each, planes in zip(clues, firsts, strict=True)]
    second = learn_pass(seconds, truths, HIDDEN_UNITS[1], rng)
    stored = [
        {name: array.astype(float).round(4).tolist() for name, array in vars(model).items()}
        for model in (first, second)
    ]
    WEIGHTS_PATH.write_text(json.dumps(stored) + "\n")


if __name__ == "__main__":
    main()
