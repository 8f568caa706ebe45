"""Whether the optical depth follows a canopy's density and nothing else, and what it costs to measure.

python benchmarks/canopy_depth.py [--renders FOLDER] [PHOTO ...]

The same rendered bushes are counted by edge-count's own function, in other light and on other ground. Any
photos that are given are timed instead.
"""

import argparse
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from edge.photos.blueberry import BLUEBERRY
from edge.photos.counter import LocalCounter
from edge.photos.foliage import find_foliage
from edge.photos.method import CountSettings
from edge.photos.one_photo import Request
from edge.vision.images import Photo
from sim.learning.blocks import DEFAULT_FOLDER, RenderedBlock, views_of
from sim.scene.look import Surface

NOON = {"sun_bearing_deg": 160.0, "sun_elevation_deg": 62.0}
SAND, MAT = Surface("soil", (0.5, 0.42, 0.3)), Surface("soil", (0.04, 0.04, 0.045))
BLOCK = RenderedBlock(9300, 10, density_spread=0, look_changes=NOON)
LOOKS = {
    "Low sun": {"sun_bearing_deg": 260.0, "sun_elevation_deg": 30.0},
    "Overcast": {"sunlight": 0.2, "skylight": 1.5},
    "Bare sand": {"bed": SAND, "track": SAND, "grass_cover": 0.0},
    "Black weed mat and full grass": {"bed": MAT, "grass_cover": 1.0},
    "Half as many shoots": {"shoots_per_m3": 95.0},
    "Twice as many shoots": {"shoots_per_m3": 380.0},
}
GAINS = {
    "Warm white balance": (1.12, 1, 0.85),
    "Cold white balance": (0.88, 1, 1.15),
    "Dark": (0.7, 0.7, 0.7),
}


def photos_of(block: RenderedBlock, folder: Path) -> list[bytes]:
    return [view.path.read_bytes() for view in views_of(block, folder)]


def tinted(photos: Iterable[bytes], gains: tuple[float, float, float]) -> Iterator[bytes]:
    for photo in photos:
        image = cv2.transform(Photo(photo).pixels(), np.diag(gains)[::-1])
        yield cv2.imencode(".jpg", image)[1].tobytes()


def mean_depth(photos: Iterable[bytes], counter: LocalCounter) -> float:
    return float(np.mean([counter.count(photo, Request()).count.canopy.depth for photo in photos]))


def time_on(path: Path, counter: LocalCounter) -> None:
    data, runs = path.read_bytes(), []
    photo = Photo(data)
    photo.pixels(photo.base_scale / 8)  # counting has decoded it already
    for _ in range(6):
        start_s = time.process_time()
        counted = counter.count(data, Request())
        middle_s = time.process_time()
        find_foliage(photo, counted.count.box_px, counted.berries)
        runs.append((middle_s - start_s, time.process_time() - middle_s))
    whole_ms, mask_ms = 1000 * np.median(runs[1:], axis=0)
    print(
        f"{path.name}: {mask_ms:.1f} ms of CPU time in {whole_ms:.0f}; depth {counted.count.canopy.depth:.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="*")
    parser.add_argument("--renders", type=Path, default=DEFAULT_FOLDER)
    args, counter = parser.parse_args(), LocalCounter(CountSettings(BLUEBERRY))
    if args.photos:
        for path in args.photos:
            time_on(path, counter)
        return
    photos = photos_of(BLOCK, args.renders)
    usual = mean_depth(photos, counter)
    print(f"Usual: {usual:.2f}")
    for name, gains in GAINS.items():
        print(f"{name}: {mean_depth(tinted(photos, gains), counter) / usual - 1:+.1%}", flush=True)
    for name, changes in LOOKS.items():
        changed = photos_of(replace(BLOCK, look_changes=NOON | changes), args.renders)
        print(f"{name}: {mean_depth(changed, counter) / usual - 1:+.1%}", flush=True)


if __name__ == "__main__":
    main()
