"""Drawn photos, cards and flights for tests, and detectors that find exactly what was drawn."""

import csv
import io
import json
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count

import cv2
import numpy as np
import PIL.Image
import pytest
import shapely
from PIL.ExifTags import IFD, Base

from edge.card.record import FlightRecorder, PhotoTaken, SampleEnded
from edge.common.versioned_json import to_json
from edge.field.frame import LocalFrame
from edge.field.model import Block, Field
from edge.field.outline import Outline
from edge.field.survey import Sample, Stratum, Survey
from edge.photos.blueberry import BLUEBERRY
from edge.photos.fruit import Models
from edge.vision.berries import find_berries
from edge.vision.detections import Detections

SIZE_PX = (480, 360)
BUSH_PX = (120, 60, 360, 320)
BERRY_RGB = ((230, 250, 20), (20, 20, 250))
LEAF_RGB = (30, 130, 40)
FRAME = LocalFrame((39.64, -74.76))
NOON = datetime(2026, 6, 20, 16, tzinfo=UTC)
_serial = count()


class ColourDetector:
    """Finds patches of the drawn colours."""

    confidence, backend_name, input_size_px, object_size_px = 0.3, "colour", (640, 640), None

    def __init__(self, colours, least_px, sha256):
        self.colours, self.least_px, self.sha256 = colours, least_px, sha256

    def detect(self, image):
        found = []
        for class_id, colour in enumerate(self.colours):
            mask = cv2.inRange(image, np.subtract(colour, 55), np.add(colour, 55))
            patches = cv2.connectedComponentsWithStats(mask)[2][1:]
            boxes = [(x, y, x + w, y + h) for x, y, w, h, area in patches if area >= self.least_px]
            found.append(Detections.of(boxes, 0.9, class_id))
        return Detections.join(found)

    detect_tile = detect


def berry_detector(path, backend, weights):
    return ColourDetector(BERRY_RGB, 8, path.name if path else weights.stem("berry"))


def bush_detector(path, backend, weights):
    return ColourDetector([LEAF_RGB], 2000, path.name if path else weights.stem("bush"))


def _drawn_models(berry_path, bush_path, backend, weights):
    berry = ColourDetector(BERRY_RGB, 8, berry_path.read_text())
    return Models(berry, lambda photo, box: find_berries(photo, berry, box))


DRAWN_FRUIT = replace(BLUEBERRY, load_models=_drawn_models)
"""For other processes, which no patch reaches."""


def picture(green, blue=0, bush=BUSH_PX, outside=0, grain=None):
    """A bush on soil with exactly these berries, and `outside` more beside it.

    Each has its own grain, unless given one.
    """
    image = np.full((*SIZE_PX[::-1], 3), (170, 120, 100), np.uint8)
    if bush:
        image[bush[1] : bush[3], bush[0] : bush[2]] = LEAF_RGB
    serial = next(_serial) + 1000 if grain is None else grain
    image += np.random.default_rng(serial).integers(0, 40, (*SIZE_PX[::-1], 1), np.uint8)
    x1, y1, x2, y2 = bush or BUSH_PX
    places = [(x, y) for y in range(y1 + 10, y2 - 8, 12) for x in range(x1 + 10, x2 - 8, 12)]
    assert green + blue <= len(places)
    for index, place in enumerate(places[: green + blue]):
        cv2.circle(image, place, 3, BERRY_RGB[index >= green], -1)
    for index in range(outside):
        cv2.circle(image, (20, 20 + 12 * index), 3, BERRY_RGB[0], -1)
    return image


def encoded(image, form="JPEG", time=None, position=None, xmp=None, orientation=None, focal_mm=None):
    exif = PIL.Image.Exif()
    if focal_mm:
        exif.get_ifd(IFD.Exif)[Base.FocalLengthIn35mmFilm] = focal_mm
    if time:
        exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = f"{time:%Y:%m:%d %H:%M:%S}"
    if position:
        lat, lon = ((abs(each) // 1, abs(each) * 60 % 60 // 1, abs(each) * 3600 % 60) for each in position)
        exif[IFD.GPSInfo] = {1: "NS"[position[0] < 0], 2: lat, 3: "EW"[position[1] < 0], 4: lon}
    if orientation:
        exif[Base.Orientation] = orientation
    settings = {"JPEG": {"quality": 90, "subsampling": 0}, "HEIF": {"quality": 95, "chroma": 444}}.get(
        form, {}
    )
    file = io.BytesIO()
    PIL.Image.fromarray(image).save(file, form, exif=exif.tobytes(), xmp=(xmp or "").encode(), **settings)
    return file.getvalue()


def save(path, green, blue=0, **metadata):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encoded(picture(green, blue), **metadata))
    return path


def block(name="North", east_m=0, **settings):
    """60 m along the rows, which run north, by 30 m: 600 planting places."""
    outline = Outline.of(shapely.box(0, east_m, 60, east_m + 30), FRAME)
    return Block(name, 1800.0, outline, **{"row_spacing_m": 3.0, "bush_spacing_m": 1.0, **settings})


def survey(*blocks, cuts_m=(0, 15, 30, 45, 60), sampling="point"):
    """Each block cut across its rows at `cuts_m`, with a sample in the middle of each part."""
    strata, samples = [], []
    for each in blocks or [block()]:
        _, west_m, _, east_m = each.outline.shape(FRAME).bounds
        for along in range(len(cuts_m) - 1):
            start_m, end_m, number = cuts_m[along], cuts_m[along + 1], len(strata) + 1
            cell = shapely.box(start_m, west_m, end_m, east_m)
            strata.append(Stratum(number, each.name, (0, along), cell.area, Outline.of(cell, FRAME)))
            start, middle, end = (FRAME.latlon((m, west_m + 13.5)) for m in (start_m, cell.centroid.x, end_m))
            side = "left" if number % 2 else "right"
            by_row = sampling == "row"
            samples.append(Sample(number, number, start if by_row else middle, side, end if by_row else None))
    return Survey(Field("Farm", blocks or (block(),)), sampling, 1, tuple(strata), tuple(samples))


def survey_beside(plan, east_m):
    """The same strata, with each sample that far to the east: a plan of another seed."""

    def moved(point):
        return point and FRAME.latlon(FRAME.ne_from_latlon(point) + np.array([0, east_m]))

    samples = tuple(replace(each, point=moved(each.point), end=moved(each.end)) for each in plan.samples)
    return replace(plan, seed=2, samples=samples)


def save_plan(path, plan):
    """As much of a plan.json as edge-count reads."""
    path.write_bytes(b'{"format": "berryscout plan", "version": 1, "survey": %s}' % to_json(plan))
    return path


def fly_by_hand(folder, plan, seen, day=0, hour=0):
    """A pilot's photos, each from 2 m to the side of its sample, with a drone's tags."""
    for sample, berries in seen.items():
        east = 1 if plan.sample(sample).side == "left" else -1
        camera = FRAME.latlon(FRAME.ne_from_latlon(plan.sample(sample).point) - np.array([0, 2 * east]))
        time = datetime(2026, 6, 20, 9) + timedelta(days=day, hours=hour, minutes=sample)
        tags = f'<a drone-dji:GimbalYawDegree="{90 * east}" drone-dji:GimbalPitchDegree="-45"/>'
        save(folder / f"DJI_{day}_{hour}_{sample}.JPG", berries, time=time, position=camera, xmp=tags)


def photo_entry(plan, sample, time=NOON, **settings):
    """Its box is from a video frame of half the photo's size."""
    planned = plan.sample(sample)
    facts = {"position": planned.point, "side": planned.side, "pitch_deg": -45.0} | settings
    box_px = tuple(edge / 2 for edge in BUSH_PX)
    return PhotoTaken(sample=sample, time=time, box_px=box_px, image_size_px=(240, 180), **facts)


def fly(folder, plan, seen, day=0, ripe=0.0, **settings):
    """`seen` gives each sample's berries, or a list of them for a row pass."""
    recorder = FlightRecorder(folder, plan)
    for sample, berries in seen.items():
        time = NOON + timedelta(days=day, seconds=20 * sample)
        for bush, total in enumerate(np.atleast_1d(berries).tolist(), 1):
            blue = round(total * ripe)
            name = recorder.save_photo(f"photos/{sample}-{bush}.jpg", encoded(picture(total - blue, blue)))
            recorder.add(photo_entry(plan, sample, time, bush=bush, file=name, **settings))
        recorder.add(SampleEnded(sample=sample, time=time, outcome="captured"))
    return recorder


def run_command(main, monkeypatch, capsys, *arguments):
    """Its exit status, and all that it printed."""
    monkeypatch.setattr(sys, "argv", ["command", *map(str, arguments)])
    with pytest.raises(SystemExit) as stopped:
        main()
    return stopped.value.code, "".join(capsys.readouterr())


def summary(out):
    return json.loads((out / "summary.json").read_text())


def table(path):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))
