import numpy as np
import pytest

from edge.count.job import count_cards
from edge.photos import foliage
from edge.vision.detections import BERRY_CLASSES
from edge.vision.images import Photo
from models.data.folders import read_folder
from tests.edge.count.cards import BERRY_RGB, save
from tests.edge.review.client import Client, Refused


@pytest.fixture
def page(card, out):
    """A bush that is full of green berries, 12 px apart."""
    save(card / "a b.jpg", 399)
    count_cards([card], out)
    return Client(out)


def square_of(page):
    return page.photo("a b.jpg")["squares"][0]


def test_a_corrected_square_gives_the_scores_and_a_folder_that_training_reads(page, out):
    name, counts = page.edit("new-square")["square"], page.bushes
    found = square_of(page)["berries"]
    x1, y1, x2, y2 = square_of(page)["boxPx"]
    inner = [each[:2] for each in found if x1 + 12 < each[0] < x2 - 12 and y1 + 12 < each[1] < y2 - 12]
    false, ripe, missed = inner[0], inner[1], [inner[-1][0] + 6, inner[-1][1] + 6]
    for point_px, class_id in ((false, None), (ripe, 1), (missed, 1)):
        page.edit("mark-berry", square=name, point_px=point_px, class_id=class_id)
    page.edit("resize-berry", square=name, point_px=missed, larger=True)
    assert not (out / "labelled").exists() and not page.state["squares"]["scores"]
    assert Client(out).state["squares"]["unfinished"]["square"] == name

    page.edit("finish-square", square=name)
    green, blue, both = page.state["squares"]["scores"]
    total = len(found)
    assert (green["labelled"], green["recall"], blue["labelled"], blue["recall"]) == (total - 2, 1, 2, 0)
    assert both["precision"] == both["recall"] == round((total - 2) / total, 4)
    assert page.bushes == counts

    (example,) = read_folder(out / "labelled", BERRY_CLASSES)
    image, labels = Photo.open(example.path).pixels(), example.labels
    assert image.shape[:2] == (y2 - y1, x2 - x1)
    blue_labels = labels[labels.class_ids == 1]
    assert np.allclose(blue_labels.centres_px + np.array([x1, y1]), [ripe, missed], atol=0.1)
    assert blue_labels.extents_px[1] == pytest.approx(1.15 * np.median(labels.extents_px), abs=0.01)
    x, y = labels[labels.class_ids == 0].centres_px.astype(int).T
    assert np.abs(np.median(image[y, x], axis=0) - BERRY_RGB[0]).max() < 25

    page.send("undo")
    assert not [*(out / "labelled").rglob("*.*")] and not square_of(page)["isFinished"]


def test_squares_never_overlap_and_are_scored_only_inside_the_box(page):
    with pytest.raises(Refused, match="room for another"):
        for _ in range(20):
            page.edit("finish-square", square=page.edit("new-square")["square"])
    covered = np.zeros((360, 480))
    for x1, y1, x2, y2 in (each["boxPx"] for each in page.photo("a b.jpg")["squares"]):
        covered[y1:y2, x1:x2] += 1
    assert covered.max() == 1 and covered.sum() == covered[60:320, 120:360].sum()
    assert page.state["squares"]["scores"][-1]["recall"] == 1
    page.edit("box", "a b.jpg", box_px=[120, 60, 160, 100])
    assert page.state["squares"]["scored"] == 0 < page.state["squares"]["notScored"]


def test_an_empty_square_has_no_score_and_taps_that_mean_nothing_are_refused(card, out):
    save(card / "a b.jpg", 0)
    count_cards([card], out)
    page = Client(out)
    name = page.edit("new-square")["square"]
    for class_id, message in ((0, "inside the square"), (None, "No berry is marked"), (2, "no class 2")):
        with pytest.raises(Refused, match=message):
            page.edit("mark-berry", square=name, point_px=[1, 1], class_id=class_id)
    page.edit("finish-square", square=name)
    assert page.state["squares"]["scores"][-1]["precision"] is None
    page.edit("discard-square", square=name)
    assert [path.name for path in (out / "labelled").rglob("*.*")] == ["data.yaml"]


def test_a_square_holds_the_berries_of_the_row_behind_though_the_count_does_not(card, out, monkeypatch):
    monkeypatch.setattr(foliage, "_row_behind", lambda mask, box, berries: np.indices(mask.shape)[1] % 2 == 0)
    save(card / "a b.jpg", 399)
    counted = count_cards([card], out).bushes[0].seen
    page = Client(out)
    page.edit("new-square")
    x1, y1, x2, y2 = square_of(page)["boxPx"]
    assert len(page.photo("a b.jpg")["berries"]) == counted < 300
    assert len(square_of(page)["berries"]) == pytest.approx((x2 - x1) * (y2 - y1) / 12**2, rel=0.2)
