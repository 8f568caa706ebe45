"""The shipped detectors, on rendered scenes and, where they are at hand, on real photos."""

import os
import subprocess
import sys

import numpy as np
import pytest

from edge.common.weights import Weights
from edge.photos.blueberry import BLUEBERRY
from edge.vision.berries import berries_at_scale, find_berries
from edge.vision.bushes import centre_bush, find_bushes
from edge.vision.camera import Camera
from edge.vision.detections import BERRY_CLASSES, BUSH_CLASSES, Detections, box_iou
from edge.vision.detector import load_berry_detector, load_bush_detector
from edge.vision.images import Photo, resized
from edge.vision.matching import match_boxes, scores
from models.data.folders import read_folder
from models.data.splits import select
from models.evaluate import evaluate
from sim.scene.render import bush_box, render
from tests.scenes import as_photo, beside_middle_bush, close_up, orchard


@pytest.fixture(scope="module", params=Weights)
def weights(request):
    return request.param


@pytest.fixture(scope="module")
def berry(weights):
    return load_berry_detector(weights=weights)


@pytest.fixture(scope="module")
def bush(weights):
    return load_bush_detector(weights=weights)


@pytest.mark.parametrize("zoom", [0.65, 1, 2.5, 8])
def test_berries_of_ten_to_over_a_hundred_pixels_are_found(berry, zoom):
    image, labels = close_up()
    found = find_berries(as_photo(resized(image, round(800 * zoom), round(600 * zoom))), berry)
    assert 8 < np.median(found.sure_sizes_px) * found.scale < 15
    assert scores([match_boxes(found.detections, labels.mapped(zoom), 0.3)])["f1"] > 0.7


def test_a_crop_finds_the_berries_of_its_box_in_the_photo_s_pixels(berry, weights):
    image, labels = close_up()
    box = (301.5, 150.0, 790.0, 580.0)
    found = find_berries(as_photo(image), berry, box).detections
    assert len(found.centred_in(box)) == len(found)
    assert (
        scores([match_boxes(found, labels.centred_in(box), 0.3)])["f1"]
        > {"standard": 0.75, "open": 0.6}[weights]
    )


def test_both_cpu_back_ends_count_alike(berry):
    photo = as_photo(close_up()[0])
    detectors = berry, load_berry_detector(berry.path, "onnxruntime")
    default, plain = (berries_at_scale(photo, each, 0.7).detections for each in detectors)
    assert scores([match_boxes(default, plain, 0.5)])["f1"] > 0.97


def test_an_older_cpu_finds_the_same_berries_in_bright_light(berry, tmp_path):
    image = np.minimum(1.6 * close_up()[0], 255).astype(np.uint8)
    np.save(tmp_path / "image.npy", image)
    program = (
        "import sys, numpy, pathlib; from edge.vision.detector import load_berry_detector as load;"
        "print(len(load(pathlib.Path(sys.argv[2])).detect(numpy.load(sys.argv[1]))))"
    )
    without_vnni = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    command = [sys.executable, "-c", program, tmp_path / "image.npy", berry.path]
    found = subprocess.check_output(command, env=without_vnni)
    assert 20 < int(found) == pytest.approx(len(berry.detect(image)), rel=0.02)


def test_the_centre_bush_of_a_rendered_view(bush):
    camera, pose = Camera(640, 480, 635), beside_middle_bush()
    photo = as_photo(render(orchard(), pose, camera).image)
    assert (
        box_iou(centre_bush(find_bushes(photo, bush), 640, 480), bush_box(orchard(), 10, pose, camera)) > 0.75
    )


@pytest.mark.parametrize(
    "colour", [(0, 0, 0), (128, 128, 128), (255, 255, 255), (60, 130, 50), (140, 180, 235)]
)
def test_a_plain_picture_holds_nothing(berry, bush, colour):
    photo = as_photo(np.full((600, 800, 3), colour, np.uint8))
    assert len(find_bushes(photo, bush)) == len(find_berries(photo, berry).detections) == 0


def test_a_small_bush_in_the_row_behind_is_not_the_centre_bush():
    bushes = Detections.of([(45, 35, 55, 55), (10, 20, 55, 95), (70, 20, 100, 95)])
    assert centre_bush(bushes, 100, 100) == (10, 20, 55, 95)


def test_inference_loads_neither_pytorch_nor_telemetry():
    code = "import sys, edge.vision.detector as d; d.load_berry_detector(); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "edge.vision.yolo" in modules
    assert not {"torch", "openvino_telemetry"} & set(modules)


def test_real_drone_windows(berry, weights, shared):
    result = evaluate(berry, read_folder(shared / "data/drone-photos", BERRY_CLASSES))["at_model_confidence"]
    assert result["scores"]["all"]["f1"] >= {"standard": 0.8, "open": 0.63}[weights]
    assert max(result["found_where_none_is_labelled"]) <= 1


def test_real_tiles_with_blue_found_as_often_as_green(shared):
    tiles = select(read_folder(shared / "data/berry-tiles", BERRY_CLASSES), "val", [])
    result = evaluate(load_berry_detector(), tiles)["at_model_confidence"]["scores"]
    assert result["all"]["f1"] >= 0.75
    assert result["blue"]["recall"] == pytest.approx(result["green"]["recall"], abs=0.1)


def test_real_side_views_that_were_not_trained_on(shared):
    photos = read_folder(shared / "data/bush-photos", BUSH_CLASSES)
    result = evaluate(load_bush_detector(), select(photos, "all", ["img_0364_0373", "dsc_2530_2531"]))
    assert result["map50"] >= 0.8
    assert result["centre_bush_right"] >= 0.9


def test_real_gravel_is_no_bush_to_count(weights, shared):
    gravel = Photo.open(shared / "data/drone-photos/MAX_0063.jpg").pixels(0.5, (3000, 3200, 3600, 3648))
    assert len(BLUEBERRY.load_models(None, None, "auto", weights).find_plants(as_photo(gravel))) == 0
