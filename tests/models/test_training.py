"""These need `make train`."""

import json
import socket

import numpy as np
import pytest

import models.training  # noqa: F401  (takes Ultralytics offline)

ultralytics = pytest.importorskip("ultralytics", reason="training is not installed; run make train")

import torch

from edge.common.errors import InputError
from edge.vision.detections import BERRY_CLASSES, Detections
from edge.vision.detector import load_berry_detector
from edge.vision.labels import start_yolo_folder, write_labelled_image
from edge.vision.matching import match_boxes, scores
from models.train import train
from models.training import device
from models.training.detectors import steadied_confidence
from models.training.export import export
from models.training.settings import SHIPPED, Settings
from models.training.trainer import WindowTrainer
from tests.full_disk import full_disk
from tests.scenes import close_up


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setattr(device, "CPU_STEPS_PER_EPOCH", 2)
    monkeypatch.setattr(device, "GPU_STEPS_PER_EPOCH", 2)
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("training used the network"))
    start_yolo_folder(tmp_path / "data", BERRY_CLASSES)
    for name in "abc":
        write_labelled_image(tmp_path / "data", name, *close_up())
    return tmp_path / "data"


def test_cross_validation_from_the_shipped_checkpoint(data, tmp_path):
    results = train([data], tmp_path / "run", Settings(epochs=1, folds=3, batch=2))
    assert [each["photos"] for each in results] == [1, 1, 1]
    assert min(each["at_model_confidence"]["scores"]["all"]["f1"] for each in results) > 0.6
    assert (
        load_berry_detector(tmp_path / "run/fold3/model.onnx").confidence
        == results[2]["at_model_confidence"]["confidence"]
    )


@pytest.mark.parametrize("start", ["open", "standard", "shipped"])
def test_training_starts_from_the_weights_that_are_named(data, tmp_path, start):
    train([data], tmp_path / "run", Settings(start=start, epochs=1, batch=2, learning_rate=1e-6))
    trained, started = (
        next(torch.load(path, weights_only=False)["model"].parameters())
        for path in (
            tmp_path / "run/model.pt",
            SHIPPED / ("berry-open.pt" if start == "open" else "berry.pt"),
        )
    )
    assert torch.allclose(trained, started, atol=0.01)


def test_a_few_validation_labels_move_the_threshold_little_and_many_set_it():
    assert steadied_confidence(0.1, labels=30) == 0.28
    assert steadied_confidence(0.1, labels=30_000) == 0.1


def test_a_run_that_filled_the_disk_carries_on_and_another_run_is_refused(data, tmp_path, monkeypatch):
    settings, out, save = Settings(epochs=3, batch=2), tmp_path / "run", WindowTrainer.save_model

    def save_and_stop(trainer):
        save(trainer)
        with full_disk(after_bytes=10_000):
            save(trainer)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="make room"):
        patch.setattr(WindowTrainer, "save_model", save_and_stop)
        train([data], out, settings)
    first_epoch = (out / "run/results.csv").read_text()
    train([data], out, settings)
    log = (out / "run/results.csv").read_text()
    assert log.startswith(first_epoch)
    assert [line.split(",")[0] for line in log.splitlines()[1:]] == ["1", "2", "3"]
    with pytest.raises(InputError, match="another run"):
        train([data], out, Settings(epochs=4))


def test_a_broken_photo_is_named(data, tmp_path):
    (data / "images/a.jpg").write_bytes(b"broken")
    with pytest.raises(InputError, match=r"a\.jpg: can't be read: not an image"):
        train([data], tmp_path / "run", Settings(epochs=1))


def test_the_paper_s_network_trains_from_nothing(data, tmp_path):
    train([data], tmp_path / "run", Settings(architecture="yolov5s", epochs=1, batch=2))
    network = torch.load(tmp_path / "run/model.pt", weights_only=False)["model"]
    assert 9.0e6 < sum(each.numel() for each in network.parameters()) < 9.2e6
    assert json.loads((tmp_path / "run/metrics.json").read_text())["photos"] == 1


def test_the_shipped_model_is_the_export_of_the_shipped_checkpoint(tmp_path):
    export(SHIPPED / "berry.pt", tmp_path / "berry.onnx")
    fresh, shipped = (
        load_berry_detector(path).detect(close_up()[0]) for path in (tmp_path / "berry.onnx", None)
    )
    assert scores([match_boxes(fresh, shipped, 0.9)])["f1"] > 0.99


@pytest.mark.parametrize("definition", ["yolov5n.yaml", "yolov8n.yaml", "yolo11n.yaml"])
def test_boxes_agree_with_ultralytics_on_its_own_export(definition, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    image = close_up()[0]
    model = ultralytics.YOLO(definition)
    model.model = network = type(model.model)(definition, nc=2, verbose=False)
    network.names, network.args, network.task = {0: "ripe", 1: "unripe"}, {"imgsz": 320, "data": ""}, "detect"
    # Untrained, but with its normalisation fitted and its scores raised, it gives varied boxes.
    with torch.no_grad():
        for layer in network.modules():
            layer.momentum = 1.0
        network.train()(torch.from_numpy(image[::2, ::2][:224, :320].copy()).permute(2, 0, 1)[None] / 255)
        for branch in network.model[-1].cv3:
            branch[-1].weight *= 0.05
            branch[-1].bias[:] = -1.12
    path = tmp_path / model.export(format="onnx", imgsz=320)
    theirs = ultralytics.YOLO(path, task="detect")(
        image[..., ::-1].copy(), iou=0.45, agnostic_nms=True, max_det=9999
    )[0].boxes
    expected = Detections.of(
        theirs.xyxy.numpy(), theirs.conf.numpy(), 1 - theirs.cls.numpy().astype(np.int64)
    )
    expected = expected[expected.extents_px.min(axis=1) > 0]
    ours = load_berry_detector(path, "onnxruntime").detect(image)
    assert len(expected) >= 5
    assert scores([match_boxes(ours, expected, 0.95)])["f1"] > 0.95
