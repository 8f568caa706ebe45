import numpy as np
import pytest
import shapely

from edge.common.errors import InputError
from edge.vision.camera import Camera, Pose, ned_from_camera
from edge.vision.detections import BERRY_CLASSES, BUSH_CLASSES, box_iou
from models.data.folders import read_folder
from sim.scene import clutter, dataset, overhead, side
from sim.scene.labels import berry_labels, bush_labels
from sim.scene.look import Look
from sim.scene.orchard import Layout, Orchard
from sim.scene.raster import NOTHING
from sim.scene.render import bush_box, render
from sim.scene.shapes import CENTRE, GREEN_BERRY, KIND, LEAF
from tests.scenes import beside_middle_bush, close_up, orchard

SMALL = Camera(320, 240, 318)


def test_a_seed_gives_one_orchard():
    pose, layout = beside_middle_bush(), orchard().layout
    same, other = (render(Orchard(layout, seed), pose, SMALL).image for seed in (77, 78))
    assert np.array_equal(same, render(orchard(), pose, SMALL).image)
    assert np.abs(same.astype(int) - other).mean() > 10


def test_rows_fill_the_outline_with_gaps_and_patchy_vigour():
    field = Orchard(Layout(30, 80, row_bearing_deg=35, centre_ne_m=(40, -10), slope=(0.05, 0)), seed=1)
    outline = field.layout.shape
    assert outline.area == pytest.approx(30 * 3 * 80 * 1.2)
    assert shapely.contains_xy(outline, *field.feet_ned_m[:, :2].T).all()
    assert len(field.bushes) / 2400 == pytest.approx(0.94, abs=0.015)
    assert field.feet_ned_m[:, 2] == pytest.approx(-0.05 * field.feet_ned_m[:, 0])
    assert np.corrcoef(field.heights_m[:-1], field.heights_m[1:])[0, 1] > 0.2


def test_a_bush_holds_its_true_count_within_its_stated_height():
    for bush in orchard().bushes[:5]:
        shapes = orchard().bush_shapes(bush.index)
        assert (shapes[:, KIND] >= GREEN_BERRY).sum() == bush.berries
        assert 0.9 * bush.height_m < -shapes[:, CENTRE + 2].min() <= bush.height_m
        assert orchard().canopy_height_m(*bush.position_ned_m[:2]) >= bush.height_m


def test_the_true_box_is_where_the_bush_is_drawn():
    pose = Pose(
        0, orchard().bushes[10].position_ned_m + np.array([-0.3, 0.3, -5]), ned_from_camera(20, -85, 3)
    )
    view = render(orchard(), pose, SMALL)
    y, x = np.nonzero((view.shape_at != NOTHING) & (view.bush_of_shape[view.shape_at] == 10))
    drawn = np.quantile(np.column_stack([x, y]), [0.003, 0.997], axis=0).ravel()
    assert box_iou(bush_box(orchard(), 10, pose, SMALL), drawn) > 0.8


def test_leaves_hide_berries():
    field = Orchard(orchard().layout, 77)
    leafy = field.bush_shapes
    field.bush_shapes = lambda index: leafy(index)[leafy(index)[:, KIND] != LEAF]
    camera, pose = Camera(800, 600, 4000), beside_middle_bush()
    assert len(berry_labels(render(field, pose, camera), pose, camera)) > 1.5 * len(close_up()[1]) > 0


def test_only_the_nearest_row_is_labelled_from_the_side():
    camera = Camera(320, 240, 220)
    pose = Pose(0, orchard().bushes[3].position_ned_m + np.array([0, -2.5, -2.5]), ned_from_camera(90, -25))
    view = render(orchard(), pose, camera)
    assert 10 in view.bush_of_shape[view.shape_at[view.shape_at != NOTHING]]
    feet_px = bush_labels(orchard(), view, pose, camera).boxes_px[:, 3]
    assert len(feet_px) >= 3
    assert feet_px.min() > bush_box(orchard(), 10, pose, camera)[3] + 30


def test_irregular_overhead_views_box_the_plants_and_not_the_clutter():
    look = Look(lumpiness=0.1, clutter=tuple((name, 1.0) for name in clutter.KINDS), weeds_per_bush=0)
    trees = Orchard(Layout(1, 3, bush_spacing_m=2.5, gap_share=0, size_spread=0.3), 4, look)
    pose, camera = Pose(0.0, np.array([0, 0, -15.0]), ned_from_camera(90, -90)), Camera(400, 300, 600)
    view = render(trees, pose, camera)
    boxes_px = bush_labels(trees, view, pose, camera).boxes_px
    rows, columns = np.nonzero(view.shape_at >= 0)
    is_tree = view.bush_of_shape[view.shape_at[rows, columns]] >= 0
    points_px = np.column_stack([columns, rows])[:, None]
    boxed = ((points_px >= boxes_px[:, :2]) & (points_px <= boxes_px[:, 2:])).all(axis=2).any(axis=1)
    assert len(boxes_px) == 3
    assert boxed[is_tree].mean() > 0.95
    assert (~is_tree).sum() > 1000 and boxed[~is_tree].mean() < 0.3


@pytest.mark.parametrize("scene", [overhead, side])
def test_a_dataset_of_bushes_reads_back(scene, tmp_path):
    scene.write_dataset(tmp_path, orchards=1, seed=5)
    views = read_folder(tmp_path, BUSH_CLASSES)
    assert len(views) == scene.VIEWS_PER_ORCHARD
    assert sum(len(each.labels) for each in views) > len(views)


def test_a_dataset_reads_back_and_is_never_written_over(tmp_path):
    dataset.write_dataset(tmp_path, orchards=1, seed=5)
    bushes, berries = (
        read_folder(tmp_path / "bush", BUSH_CLASSES),
        read_folder(tmp_path / "berry", BERRY_CLASSES),
    )
    assert (len(bushes), len(berries)) == (dataset.BUSH_VIEWS_PER_ORCHARD, dataset.BERRY_VIEWS_PER_ORCHARD)
    assert {each.group for each in bushes + berries} == {"orchard5-0"}
    assert sum(len(each.labels) for each in bushes) > len(bushes)
    with pytest.raises(InputError, match="in use"):
        dataset.write_dataset(tmp_path, orchards=1)
