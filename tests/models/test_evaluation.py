import json
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from edge.common.weights import Weights
from edge.vision.detections import BERRY_CLASSES, Detections
from edge.vision.detector import load_berry_detector
from edge.vision.labels import start_yolo_folder, write_labelled_image
from edge.vision.matching import match_boxes, match_points, scores
from models.data.folders import read_folder
from models.metrics import best_confidence, coco_document, mean_average_precision
from models.onnx_file import tensorrt_objections
from tests.networks import write_network
from tests.scenes import close_up


def edge_model(*arguments):
    command = [sys.executable, "-c", "from models.cli import main; main()", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_label_is_hit_once_by_the_surest_detection_of_its_class():
    labels = Detections.of([(0, 0, 10, 10), (50, 0, 60, 10), (90, 0, 99, 9)], class_ids=[0, 1, 0])
    found = Detections.of(
        [(0, 0, 10, 10), (2, 0, 12, 10), (50, 0, 60, 10), (96, 0, 105, 9)], [0.5, 0.9, 0.3, 0.2]
    )
    matched = match_boxes(found, labels, 0.3)
    assert matched.label_hit.tolist() == [-1, 0, -1, -1]
    assert match_points(found, labels, 15).label_hit.tolist() == [-1, 0, -1, 2]
    expected = {"labelled": 3, "found": 4, "precision": 1 / 4, "recall": 1 / 3, "f1": 2 / 7}
    assert scores([matched]) == pytest.approx(
        expected | {"count_bias": 1 / 3, "count_error": 1 / 3}, abs=1e-4
    )
    assert 0.5 < best_confidence([matched]) <= 0.9


def test_nothing_found_and_nothing_labelled_has_no_score():
    nothing = match_boxes(Detections.of([]), Detections.of([]), 0.3)
    assert scores([nothing])["f1"] is None
    assert mean_average_precision([nothing], BERRY_CLASSES) == {"map50": None, "map50_95": None}


def test_map_is_that_of_pycocotools_own_summary():
    rng, matches = np.random.default_rng(0), []
    for _ in range(6):
        corners = rng.uniform(0, 400, (40, 2))
        labels = Detections.of(np.hstack([corners, corners + 20]), class_ids=rng.integers(2, size=40))
        found = Detections.of(labels.boxes_px + rng.normal(0, 2.5, (40, 4)), rng.random(40), labels.class_ids)
        matches.append(match_boxes(found[5:], labels[:35], 0.3))
    truth = COCO()
    truth.dataset = coco_document([each.labels for each in matches], BERRY_CLASSES) | {"info": {}}
    truth.createIndex()
    results = coco_document([each.found for each in matches], BERRY_CLASSES)["annotations"]
    reference = COCOeval(truth, truth.loadRes(results), "bbox")
    reference.evaluate(), reference.accumulate(), reference.summarize()
    ours = mean_average_precision(matches, BERRY_CLASSES)
    assert 0.3 < ours["map50"] < 0.9
    assert [ours["map50_95"], ours["map50"]] == pytest.approx(reference.stats[:2], abs=1e-4)


@pytest.fixture
def labelled(tmp_path):
    start_yolo_folder(tmp_path / "data", BERRY_CLASSES)
    write_labelled_image(tmp_path / "data", "bush one", *close_up())
    return tmp_path / "data"


def test_evaluate_writes_scores_and_pictures_and_overwrites_nothing(labelled, tmp_path):
    assert edge_model("evaluate", labelled, "--out", tmp_path / "out").returncode == 0
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    own, paper = (metrics[f"at_{whose}_confidence"]["scores"]["all"] for whose in ("model", "paper"))
    assert own["labelled"] == len(close_up()[1])
    assert own["f1"] > 0.75
    assert paper["found"] > own["found"]
    assert (tmp_path / "out/pictures/bush one.jpg").exists()
    again = edge_model("evaluate", labelled, "--out", tmp_path / "out")
    assert (again.returncode, "in use" in again.stderr) == (2, True)


def test_prelabels_read_back_as_training_data(labelled, tmp_path):
    photos = labelled / "images"
    (photos / "broken.jpg").write_bytes(b"")
    assert "Skipped broken.jpg" in edge_model("prelabel", photos, "--out", tmp_path / "out").stdout
    shutil.copy(tmp_path / "out/cvat-coco.json", photos)
    (example,) = read_folder(photos, BERRY_CLASSES)
    assert scores([match_boxes(example.labels, close_up()[1], 0.3)])["f1"] > 0.75

    (task,) = json.loads((tmp_path / "out/label-studio.json").read_text())
    assert task["data"]["image"] == "/data/local-files/?d=images/bush%20one.jpg"
    value = task["predictions"][0]["result"][0]["value"]
    corners = (
        value["x"] * 8,
        value["y"] * 6,
        (value["x"] + value["width"]) * 8,
        (value["y"] + value["height"]) * 6,
    )
    assert corners == pytest.approx(example.labels.box(0), abs=0.01)
    labels = ElementTree.parse(tmp_path / "out/label-studio.xml").iter("Label")
    assert tuple(label.get("value") for label in labels) == BERRY_CLASSES


def test_renaming_makes_someone_s_model_usable(tmp_path):
    theirs = write_network(
        tmp_path / "m.onnx", [[20], [20], [8], [8], [0.1], [0.9]], {"names": ["vert", "bleu"]}
    )
    edge_model(
        "export", theirs, "--out", tmp_path / "ours.onnx", "--rename", "vert=green", "--rename", "bleu=blue"
    )
    found = load_berry_detector(tmp_path / "ours.onnx").detect(np.zeros((64, 64, 3), np.uint8))
    assert found.class_ids.tolist() == [1]


@pytest.mark.parametrize(
    "path", [each.model(task) for each in Weights for task in ("berry", "bush")], ids=lambda path: path.stem
)
def test_shipped_models_are_valid_fp16_and_within_tensorrt_8_2(path):
    model = onnx.load(path)
    onnx.checker.check_model(model, full_check=True)
    assert tensorrt_objections(model) == []
    assert (
        max(model.graph.initializer, key=lambda each: np.prod(each.dims)).data_type
        == onnx.TensorProto.FLOAT16
    )


def test_tensorrt_objections_are_named(tmp_path):
    model = onnx.load(write_network(tmp_path / "m.onnx", [[0]], {}, ("n", 3, 8, 8)))
    model.graph.node[2].op_type, model.opset_import[0].version = "Mod", 17
    assert tensorrt_objections(model) == [
        "it uses Mod",
        "it is newer than IR version 8, opset 13",
        "its shapes are not static",
    ]
