from importlib.util import find_spec

import numpy as np
import pytest
from onnx import TensorProto

from edge.common.errors import InputError
from edge.common.weights import Weights
from edge.vision.berries import find_berries
from edge.vision.classes import IGNORED, map_classes
from edge.vision.detections import BERRY_CLASSES
from edge.vision.detector import load_berry_detector, load_bush_detector
from edge.vision.images import Photo
from tests.networks import write_capped_detector, write_network
from tests.scenes import encoded

BACKENDS = ["onnxruntime", *(["openvino"] if find_spec("openvino") else [])]
NAMES = {"names": {0: "Ripe", 1: "unripe"}}
# A ripe berry, the same one again as unripe, an unripe one, and one too faint to keep.
BOXES = np.array([[20, 30, 10, 10], [21, 30, 10, 10], [50, 24, 8, 4], [5, 40, 4, 4]])
SCORES = np.array([[0.9, 0.1], [0.1, 0.6], [0.0, 0.8], [0.1, 0.1]])
CORNERS = np.hstack([BOXES[:, :2] - BOXES[:, 2:] / 2, BOXES[:, :2] + BOXES[:, 2:] / 2])
ANCHOR_FREE = np.hstack([BOXES, SCORES]).T
OUTPUTS = {
    "classic": (np.column_stack([BOXES, np.full(4, 0.9), SCORES / 0.9]), {}),
    "anchor-free": (ANCHOR_FREE, {"version": "8.3"}),
    "end-to-end": (np.column_stack([CORNERS, SCORES.max(axis=1), SCORES.argmax(axis=1)]), {"version": "8.4"}),
}


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("generation", OUTPUTS)
def test_each_generation_gives_the_same_berries(tmp_path, generation, backend):
    output, metadata = OUTPUTS[generation]
    detector = load_berry_detector(write_network(tmp_path / "m.onnx", output, NAMES | metadata), backend)
    found = detector.detect(np.zeros((64, 128, 3), np.uint8))  # halved, with 16 px of padding above
    assert found.boxes_px.tolist() == [[30, 18, 50, 38], [92, 12, 108, 20]]
    assert [BERRY_CLASSES[each] for each in found.class_ids] == ["blue", "green"]
    assert found.confidences == pytest.approx([0.9, 0.8], abs=0.01)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("cap", [20, 50, 300])
def test_a_model_that_reaches_its_cap_of_boxes_still_finds_every_berry_once(tmp_path, backend, cap):
    detector = load_berry_detector(write_capped_detector(tmp_path / "m.onnx", cap), backend)
    image = np.zeros((100, 150, 3), np.uint8)
    image[2:-2:5, 2:-2:5, 0] = 255  # up to 169 berries a tile
    berries_px = sorted((np.argwhere(image[..., 0])[:, ::-1] + 0.5).tolist())
    found = find_berries(Photo(encoded(image, "PNG")), detector).detections
    assert sorted(found.centres_px.tolist()) == berries_px
    # A whole image is placed in the middle of the input, not in its corner.
    assert len(detector.detect(image[:40, :64])) == np.count_nonzero(image[:40, :64])


def test_a_cap_that_even_the_smallest_part_reaches_is_an_error(tmp_path):
    detector = load_berry_detector(write_capped_detector(tmp_path / "m.onnx", 3))
    with pytest.raises(InputError, match=r"at most 3 boxes.*export it with no NMS"):
        detector.detect(np.full((64, 64, 3), 255, np.uint8))


def test_a_one_class_classic_model_is_not_taken_for_end_to_end(tmp_path):
    path = write_network(tmp_path / "m.onnx", [[20, 30, 10, 10, 0.9, 1.0]], {"names": ["item"]})
    assert load_bush_detector(path).detect(np.zeros((64, 64, 3), np.uint8)).box(0) == (15, 25, 25, 35)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_dynamic_half_precision_input_takes_its_size_from_the_metadata(tmp_path, backend):
    metadata = NAMES | {"imgsz": [96, 128], "confidence": 0.85}
    path = write_network(tmp_path / "m.onnx", ANCHOR_FREE, metadata, ("n", 3, "h", "w"), TensorProto.FLOAT16)
    detector = load_berry_detector(path, backend)
    assert detector.input_size_px == (128, 96)
    assert len(detector.detect(np.zeros((96, 128, 3), np.uint8))) == 1


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("metadata", "shape", "why"),
    [
        ({}, (1, 3, 64, 64), "no class names"),
        ({"names": ["cat", "dog"]}, (1, 3, 64, 64), '"cat" is not known to mean green or blue'),
        ({"names": ["green", "blue", "pink"]}, (1, 3, 64, 64), "output of shape"),
        (NAMES | {"task": "segment"}, (1, 3, 64, 64), "segment model"),
        (NAMES, (8, 3, 64, 64), "batch 1"),
        (NAMES, (1, 1, 64, 64), "one RGB image"),
    ],
)
def test_an_unusable_model_says_why(tmp_path, backend, metadata, shape, why):
    with pytest.raises(InputError, match=why):
        load_berry_detector(write_network(tmp_path / "m.onnx", ANCHOR_FREE, metadata, shape), backend)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("name", "why"), [("m.onnx", "not an ONNX model"), ("m.pt", "edge-model export")])
@pytest.mark.parametrize("content", [b"", b"not a network"])
def test_a_file_that_is_no_model_says_why(tmp_path, backend, name, why, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=why):
        load_berry_detector(tmp_path / name, backend)


def test_the_bush_model_is_refused_as_a_berry_model():
    with pytest.raises(InputError, match=r"none of its classes \(bush\) means green or blue"):
        load_berry_detector(Weights.STANDARD.model("bush"))


def test_names_that_growers_use():
    names = ["ripe", "semi_ripe", "Unripe Blueberry", "blue berry", "Pink", "immature", "flower"]
    assert map_classes(names, BERRY_CLASSES) == [1, 0, 0, 1, 0, 0, IGNORED]


def test_a_berry_of_no_stated_ripeness_is_not_taken_for_blue():
    with pytest.raises(ValueError, match="--rename"):
        map_classes(["blueberry"], BERRY_CLASSES)
