import cv2
import numpy as np
import PIL.Image
import pytest

from edge.common.errors import InputError
from edge.common.weights import Weights
from edge.vine.berries import BERRY_SPACING_PX, find_grapes
from edge.vine.masks import class_scores, confusion, read_mask, write_mask
from edge.vine.segmenter import CLASSES_BY_TASK, load_segmenter
from edge.vision.detections import Detections
from edge.vision.images import Photo
from edge.vision.matching import match_points, scores
from models.segmenting.evaluate import evaluate
from models.segmenting.folders import read_mask_folder
from sim.scene.vine.dataset import write_dataset
from tests.networks import write_colour_segmenter
from tests.scenes import encoded


@pytest.fixture
def by_colour(tmp_path):
    """Red is cluster, green centre and blue contour."""
    path = write_colour_segmenter(tmp_path / "colours.onnx", CLASSES_BY_TASK["grape"], np.eye(3))
    return load_segmenter("grape", path, "onnxruntime")


def dotted(spacing_px):
    """A 12×8 grid of berries, of which the left 8 columns are in a cluster."""
    centres_px = (np.mgrid[1:13, 1:9].reshape(2, -1).T * spacing_px).astype(int)
    image = np.zeros((9 * spacing_px, 13 * spacing_px, 3), np.uint8)
    dots = np.zeros(image.shape[:2], np.float32)
    dots[centres_px[:, 1], centres_px[:, 0]] = 1
    dots = cv2.GaussianBlur(dots, (0, 0), spacing_px / 5)
    image[..., 1] = 255 * dots / dots.max()
    image[:, : round(8.5 * spacing_px), 0] = 255
    return Photo(encoded(image, "PNG")), Detections.of(np.tile(centres_px[:64], 2) + 0.5)


@pytest.mark.parametrize("size_px", [(1, 1), (64, 64), (65, 200), (333, 47)])
def test_tiles_join_without_a_seam(by_colour, size_px):
    image = np.random.default_rng(0).integers(256, size=(*size_px, 3), dtype=np.uint8)
    assert by_colour.probabilities(image) == pytest.approx(image / 255, abs=1e-6)


@pytest.mark.parametrize("spacing_px", [11, 15, 60, 200])
def test_centres_are_counted_only_in_clusters_and_at_any_size(by_colour, spacing_px):
    photo, berries = dotted(spacing_px)
    grapes = find_grapes(photo, by_colour)
    assert scores([match_points(grapes.detections, berries, spacing_px / 8)])["f1"] == 1
    assert 0.95 * BERRY_SPACING_PX[0] <= spacing_px * grapes.scale <= 1.05 * BERRY_SPACING_PX[1]
    assert grapes.clusters.mean() == pytest.approx(8.5 / 13, abs=0.01)


def test_a_box_limits_the_search_and_keeps_the_photo_s_pixels(by_colour):
    photo, berries = dotted(30)
    box = (75, 45, 999, 195)
    found = find_grapes(photo, by_colour, box).detections
    assert scores([match_points(found, berries.centred_in(box), 4)])["f1"] == 1
    assert len(find_grapes(photo, by_colour, (500, 0, 600, 50)).detections) == 0


def test_another_task_s_model_is_refused(by_colour):
    for task, path in (("canopy", by_colour.path), ("grape", Weights.STANDARD.model("berry"))):
        with pytest.raises(InputError, match=f"not made by edge-model train --task {task}"):
            load_segmenter(task, path)
    with pytest.raises(InputError, match="no bud weights are shipped"):
        load_segmenter("bud")


@pytest.mark.parametrize("mode", ["L", "P", "RGB", "RGBA", "LA", "I;16", "1"])
def test_a_mask_reads_alike_however_an_editor_saves_it(tmp_path, mode):
    mask = np.eye(4, 6, dtype=np.uint8)
    (PIL.Image.fromarray(mask > 0) if mode == "1" else PIL.Image.fromarray(mask).convert(mode)).save(
        tmp_path / "m.png"
    )
    assert np.array_equal(read_mask(tmp_path / "m.png", (6, 4)), mask)


def test_a_mask_of_another_size_or_in_colour_is_refused(tmp_path):
    write_mask(tmp_path / "small.png", np.zeros((4, 6), int))
    with pytest.raises(InputError, match="6×4 px, and its photo 4×6"):
        read_mask(tmp_path / "small.png", (4, 6))
    PIL.Image.new("RGB", (6, 4), "red").save(tmp_path / "red.png")
    with pytest.raises(InputError, match="in colour"):
        read_mask(tmp_path / "red.png")


def test_class_scores():
    counts = confusion(np.array([0, 0, 0, 1, 1]), np.array([0, 0, 1, 1, 1]), 3)
    table = class_scores(counts, "abc")
    assert table["b"] == {"precision": 0.6667, "recall": 1.0, "f1": 0.8, "iou": 0.6667}
    assert set(table["c"].values()) == {None}


def test_the_shipped_networks_on_a_rendered_vine(tmp_path):
    write_dataset(tmp_path, count=1, seed=3)
    grapes = evaluate(load_segmenter("grape"), read_mask_folder(tmp_path, "grape"))
    assert grapes["berries"]["f1"] > 0.8
    (canopy,) = evaluate(load_segmenter("canopy"), read_mask_folder(tmp_path, "canopy"))["pixels"]
    assert np.mean([row["iou"] for row in canopy.values()]) > 0.6
