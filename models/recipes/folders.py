"""Build the shipped models' training folders from the real data."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np

from edge.common.command import new_app, run
from edge.common.cores import usable_cores
from edge.vision.detections import BERRY_CLASSES, BUSH_CLASSES
from edge.vision.detector import load_berry_detector
from edge.vision.images import Image
from edge.vision.labels import GROUP_SEPARATOR, start_yolo_folder, write_labelled_image
from models.architectures import find_architecture
from models.data.example import Example
from models.data.folders import photos_in, read_folder
from models.data.pieces import Piece, load_pieces
from models.recipes.composites import composite, foliage_and_ground, green_share
from models.recipes.maps import (
    CONIFERS_MAP,
    PINES_MAP,
    cut_out_crowns,
    open_ground,
    random_frame,
    read_voc_map,
    split_off_strip,
    whole_map,
)
from models.recipes.open_photos import open_foliage, open_grounds
from models.recipes.relabel import Labelled, label_photo, mine_false_alarms, repair_all

# Models are judged on these, and on berry-tiles' val split. None of them is copied.
JUDGING_PHOTOS = ("MAX_0063", "MAX_0064")
JUDGING_BUSH_GROUPS = ("img_0364_0373", "dsc_2530_2531")
# Networks, scales and thresholds are chosen on these.
TUNING_PHOTOS = (
    "MAX_0065",
    "DSC_2531",
    "DSC_2599",
    "DSC_2611",
    "IMG_0197",
    "IMG_0366",
    "IMG_0371",
    "IMG_5070",
)
TUNING_BUSH_GROUPS = ("img_0194_0207", "drone")

TUNING_FRAMES = 120

BLACK = 3
MAX_GROUND_GREEN = 0.4

app = new_app("Build the shipped models' training folders.")


@app.command()
def berry(data: Path, out: Path) -> None:
    """Write OUT/crops, OUT/tiles and OUT/val."""
    crops = read_folder(data / "berry-crops", BERRY_CLASSES)
    tiles = [each for each in read_folder(data / "berry-tiles", BERRY_CLASSES) if each.split == "train"]
    _write(
        out / "val",
        BERRY_CLASSES,
        _pieces([each for each in crops if each.group in TUNING_PHOTOS], "berry", "yolov5s"),
    )
    _write(
        out / "crops",
        BERRY_CLASSES,
        _pieces([each for each in crops if each.group not in TUNING_PHOTOS], "berry", "yolov5s"),
    )
    _write(out / "tiles", BERRY_CLASSES, _pieces(tiles, "berry", "berry"))


@app.command()
def distil(data: Path, berry: Path, teacher: Path, student: Path, out: Path) -> None:
    """Write OUT/crops and OUT/tiles, repaired by the teacher; OUT/drone, labelled by it; and OUT/mined."""
    teacher_model, student_model = (
        load_berry_detector(path, threads=usable_cores()) for path in (teacher, student)
    )
    crops, tiles = (read_folder(berry / name, BERRY_CLASSES) for name in ("crops", "tiles"))
    tuning_photos = sorted({each.group for each in tiles})[9::10]
    tiles = [each for each in tiles if each.group not in tuning_photos]
    _write(out / "crops", BERRY_CLASSES, repair_all(teacher_model, crops, add_missed=True))
    _write(out / "tiles", BERRY_CLASSES, repair_all(teacher_model, tiles, add_missed=False))
    drone_photo = data / "drone-photos" / "MAX_0066.jpg"
    _write(out / "drone", BERRY_CLASSES, label_photo(teacher_model, drone_photo, gravel_below_px=3050))
    hunting_grounds = [
        *photos_in(data / "vine-canopy" / "images"),
        *photos_in(data / "camera-samples" / "dji-fc300s"),
    ]
    mined = (
        each for path in hunting_grounds for each in mine_false_alarms(teacher_model, student_model, path)
    )
    _write(out / "mined", BERRY_CLASSES, mined)


@app.command()
def bush(data: Path, out: Path) -> None:
    """Write OUT/real and OUT/tuning."""
    photos = [
        each
        for each in read_folder(data / "bush-photos", BUSH_CLASSES)
        if each.group not in JUDGING_BUSH_GROUPS and each.path.stem not in JUDGING_PHOTOS
    ]
    _write(
        out / "tuning",
        BUSH_CLASSES,
        _pieces([each for each in photos if each.group in TUNING_BUSH_GROUPS], "bush"),
    )
    _write(
        out / "real",
        BUSH_CLASSES,
        _pieces([each for each in photos if each.group not in TUNING_BUSH_GROUPS], "bush"),
    )


@app.command()
def overhead(data: Path, woodland: Path, out: Path, count: int = 2500, seed: int = 0) -> None:
    """Write OUT/citrus, OUT/woodland and OUT/val. WOODLAND holds DeepForest's two labelled sample photos."""
    rng = np.random.default_rng(seed)
    training, tuning = zip(*map(split_off_strip, _citrus_maps(data)), strict=True)
    conifers, pines = (read_voc_map(woodland / name) for name in (CONIFERS_MAP, PINES_MAP))
    for name, maps, frames in (
        ("citrus", training, count),
        ("woodland", [conifers], count // 5),
        ("val/citrus", tuning, TUNING_FRAMES),
        ("val/pines", [pines], TUNING_FRAMES // 4),
    ):
        upright = name.startswith("val")
        drawn = (random_frame(maps[number % len(maps)], upright, rng) for number in range(frames))
        _write(out / name, BUSH_CLASSES, ((name.replace("/", "-"), *each) for each in drawn if each))


@app.command()
def composites(
    data: Path, crops: Path, bushes: list[Path], out: Path, count: int = 2500, seed: int = 0
) -> None:
    """Write OUT from the citrus tiles, and from folders that the other commands wrote."""
    side_views = [each for folder in bushes for each in read_folder(folder, BUSH_CLASSES)]
    hearts, grounds = foliage_and_ground(load_pieces(side_views, find_architecture("bush")))
    fruitless = [
        each for each in read_folder(crops, BERRY_CLASSES) if each.group == "MAX_0066" and not each.labels
    ]
    close_ups = [piece.image for piece in load_pieces(fruitless, find_architecture("berry"))]
    grounds += [image for image in close_ups if green_share(image) < MAX_GROUND_GREEN]
    maps = [split_off_strip(each)[0] for each in _citrus_maps(data)]
    crowns = [crown for each in maps for crown in cut_out_crowns(each)]
    grounds += [patch for each in maps for patch in open_ground(each)]
    _write_composites(out, [hearts, crowns, crowns], grounds, count, seed)


@app.command()
def open_composites(data: Path, woodland: Path, out: Path, count: int = 2500, seed: int = 0) -> None:
    """Write OUT from photos whose licences allow commercial use, and from no others."""
    _write_composites(out, open_foliage(data, woodland), open_grounds(data, woodland), count, seed)


def _write_composites(
    out: Path, foliage_sets: Sequence[Sequence[Image]], grounds: Sequence[Image], count: int, seed: int
) -> None:
    rng = np.random.default_rng(seed)
    made = (
        (f"composite{seed}-{number}", *composite(foliage, grounds, rng))
        for number, foliage in zip(range(count), cycle(foliage_sets))
    )
    _write(out, BUSH_CLASSES, made)


def _citrus_maps(data: Path) -> list[Piece]:
    tiles = [each for each in read_folder(data / "orchard-overhead", BUSH_CLASSES) if each.split == "train"]
    return [whole_map(each.path, each.labels) for each in tiles]


def _pieces(examples: Sequence[Example], task: str, architecture: str | None = None) -> Iterator[Labelled]:
    for example in examples:
        for piece in load_pieces([example], find_architecture(task, architecture)):
            yield example.group, _without_black_padding(piece).image, piece.labels


def _without_black_padding(piece: Piece) -> Piece:
    bottom, right = (1 + np.flatnonzero(piece.image.mean(axis=(axis, 2)) > BLACK)[-1] for axis in (1, 0))
    return replace(piece, image=piece.image[:bottom, :right])


def _write(folder: Path, classes: Sequence[str], images: Iterable[Labelled]) -> None:
    start_yolo_folder(folder, classes)
    for number, (group, image, labels) in enumerate(images):
        seen = labels.centred_in((0, 0, image.shape[1], image.shape[0])).clipped(
            image.shape[1], image.shape[0]
        )
        write_labelled_image(folder, f"{group}{GROUP_SEPARATOR}{number}", image, seen)


if __name__ == "__main__":
    run(app)
