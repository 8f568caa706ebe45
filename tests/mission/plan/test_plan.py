from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import shapely
from scipy.stats import kstest

from edge.common.errors import InputError
from edge.common.weights import Weights
from edge.field.geometry import Geometry
from edge.field.model import CameraSettings, FlightSettings
from mission.places import ne_from_places
from mission.plan.export import write_plan
from mission.plan.plan import make_plan, read_plan
from tests.mission.fields import FRAME, block, field

HORSESHOE = shapely.box(0, 0, 150, 150).difference(shapely.box(40, 50, 151, 100))
POND, SHED = shapely.Point(20, 75).buffer(8), shapely.box(80, 10, 100, 30)


def in_frame(shape, farm):
    return shapely.transform(shape, lambda ne_m: farm.frame.ne_from_latlon(FRAME.latlon_from_ne(ne_m)))


def random_farm(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(50, 140, 11) * np.exp(1j * np.linspace(0, 2 * np.pi, 11, endpoint=False))
    shape = shapely.Polygon(ne_from_places(corners))
    zones = [shapely.Point(rng.uniform(-30, 30, 2)).buffer(rng.uniform(2, 9)) for _ in range(2)]
    far = shapely.box(200, 0, 240, 50)
    blocks = block(shape, row_bearing_deg=rng.uniform(0, 360)), block(far, "Far")
    return field(*blocks, keep_outs=zones), shapely.union_all(zones)


@pytest.mark.parametrize(("sampling", "both_sides"), [("point", False), ("row", False), ("row", True)])
@pytest.mark.parametrize("seed", range(4))
def test_every_leg_keeps_clear_of_the_fence_and_keep_outs(seed, sampling, both_sides):
    farm, zones = random_farm(seed)
    plan = make_plan(farm, sampling, 25, seed, both_sides=both_sides)
    assert sorted(plan.sites) == list(range(1, 26))
    assert plan.airspace.corners <= 70
    for sortie in plan.sorties:
        path = shapely.LineString(ne_from_places(plan.paths[sortie]))
        assert path.distance(in_frame(zones, farm)) > 2.9
        assert plan.airspace.fence.buffer(-2.9).covers(path)
        assert path.is_closed


def test_strata_tile_a_concave_field_with_a_hole_and_weigh_what_they_cover():
    farm = field(block(HORSESHOE.difference(POND), row_bearing_deg=20), keep_outs=[SHED])
    survey = make_plan(farm, size=(5, 6)).survey
    cells = [stratum.outline.shape(farm.frame) for stratum in survey.strata]
    assert [cell.area for cell in cells] == pytest.approx([each.area_m2 for each in survey.strata], abs=0.05)
    assert shapely.union_all(cells).area == pytest.approx(sum(cell.area for cell in cells), rel=1e-4)
    assert 0.85 * HORSESHOE.area < shapely.union_all(cells).area < HORSESHOE.area - POND.area - SHED.area
    for cell, sample in zip(cells, survey.samples, strict=True):
        assert cell.contains(shapely.Point(farm.frame.ne_from_latlon(sample.point)))


def test_a_number_of_samples_gives_that_many_cells_of_equal_area_shared_between_blocks():
    farm = field(block(HORSESHOE), block(shapely.box(0, 200, 85, 250), "Small"))
    strata = make_plan(farm, size=35).survey.strata
    assert Counter(stratum.block for stratum in strata) == {"North": 28, "Small": 7}
    assert [stratum.area_m2 for stratum in strata] == pytest.approx([607.14] * 35, rel=0.02)


def test_points_are_uniform_and_sides_are_even():
    farm = field(block(shapely.box(0, 0, 200, 200)))
    survey = make_plan(farm, size=(20, 20)).survey
    within_cell = farm.frame.ne_from_latlon([sample.point for sample in survey.samples]) % 10 / 10
    assert all(kstest(axis, "uniform").pvalue > 0.01 for axis in within_cell.T)
    assert 170 < sum(sample.side == "left" for sample in survey.samples) < 230


def test_a_row_sample_runs_along_the_rows_from_edge_to_edge_of_its_cell():
    plan = make_plan(field(block(shapely.box(0, 0, 90, 60), row_bearing_deg=90)), "row", (3, 2))
    assert [site.end - site.point for site in plan.sites.values()] == pytest.approx([30j] * 6, abs=0.01)


def test_a_short_stretch_is_any_of_the_equal_pieces_of_its_row_as_often_as_any_other():
    farm = field(block(shapely.box(0, 0, 600, 200)))
    plan = make_plan(farm, "row", (30, 20), stretch_m=11)
    assert [site.length_m for site in plan.sites.values()] == pytest.approx([10] * 600, abs=0.01)
    pieces = Counter(round(site.point.real) % 30 for site in plan.sites.values())
    assert pieces.keys() == {0, 10, 20} and all(165 < count < 235 for count in pieces.values())


def test_rows_seen_from_both_sides_are_flown_in_the_direction_of_the_route_and_keep_their_side():
    farm = field(block(shapely.box(0, 0, 120, 60)))
    plan = make_plan(farm, "row", (2, 4), stretch_m=15, both_sides=True)
    sites = plan.sites.values()
    assert {site.backwards for site in sites} == {False, True} and plan.version == 2
    assert all(site.facing("left") == pytest.approx(1j) for site in sites)
    assert all(site.way_back.facing(site.way_back.side) == -site.facing(site.side) for site in sites)
    assert sum(abs(to.entry_point - at.exit_point) for at, to in pairwise(sites)) < 7 * 24


@pytest.mark.parametrize(
    ("camera", "speed_m_s"),
    [
        (CameraSettings(), 1.5),
        (CameraSettings(exposure_s=0.002), 0.75),
        (CameraSettings(mount="servo"), 1.0),
        (CameraSettings(stills="trigger"), 0.8),
        (CameraSettings(still_interval_s=3), 0.4),
    ],
)
def test_a_pass_is_as_fast_as_the_blur_the_mount_and_the_stills_allow(camera, speed_m_s):
    farm = field(camera=camera)
    assert Geometry(farm, farm.blocks[0]).pass_speed_m_s == pytest.approx(speed_m_s)


def test_a_triggered_camera_may_not_shoot_faster_than_its_photos_can_be_matched():
    with pytest.raises(InputError, match=r'set still_interval to "1\.5 s"'):
        make_plan(field(camera=CameraSettings(stills="trigger", still_interval_s=1)))


def test_the_seed_decides_the_sample():
    assert make_plan(field(), seed=3) == make_plan(field(), seed=3) != make_plan(field(), seed=4)


def test_the_route_is_short():
    plan = make_plan(
        field(block(shapely.box(0, 0, 200, 200)), flight=FlightSettings(battery_time_s=9000)), size=100
    )
    length_m = sum(abs(end - start) for start, end in pairwise(plan.paths[plan.sorties[0]]))
    assert length_m < 100 * 20  # A tour of the cells' centres.


def test_other_weights_are_stored_and_leave_it_the_same_plan(tmp_path):
    plan = make_plan(field(), "point", 4, 1)
    write_plan(plan.with_weights(Weights.OPEN), tmp_path / "plan")
    stored = read_plan(tmp_path / "plan")
    assert stored.with_weights(None).survey.field.weights is Weights.OPEN
    assert stored.survey == plan.survey


def test_sorties_fit_the_battery():
    sorties = make_plan(field(flight=FlightSettings(battery_time_s=240))).sorties
    assert len(sorties) >= 3
    assert all(200 < sortie.duration_s <= 240 for sortie in sorties[:-1])


def test_the_default_camera_gives_15_px_berries():
    assert Geometry(field(), field().blocks[0]).berry_px == pytest.approx(15, abs=0.3)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"flight": FlightSettings(clearance_m=1.0)}, "clearance"),
        ({"flight": FlightSettings(height_m=3.5)}, "too near the 1.8 m canopy"),
        ({"flight": FlightSettings(fence_margin_m=2)}, "fence_margin"),
        ({"flight": FlightSettings(distance_m=5)}, "berries would be 8.6 px"),
        ({"flight": FlightSettings(battery_time_s=60)}, "alone takes"),
        (
            {
                "flight": FlightSettings(home=FRAME.latlon((31, 31))),
                "keep_outs": [shapely.box(20, 20, 30, 30)],
            },
            "home is",
        ),
        ({"camera": CameraSettings(focal_px=9000)}, "does not fit"),
        ({"camera": CameraSettings(exposure_s=0.02)}, "blurs"),
        ({"camera": CameraSettings(mount="fixed", fixed_pitch_deg=-90)}, "side of a bush"),
        ({"keep_outs": [shapely.box(40, -50, 45, 150)]}, "cut part of it off"),
        ({"keep_outs": [shapely.box(-50, -50, 150, 150)]}, "no room"),
    ],
)
def test_unsafe_or_useless_plans_are_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        make_plan(field(**changes))


@pytest.mark.parametrize("size", [0, 1, (0, 4), (1, 1), 5000, 30_000])
def test_too_few_or_too_many_samples_are_refused(size):
    with pytest.raises(InputError, match="ask for"):
        make_plan(field(), size=size)


def test_the_fence_keeps_its_margin_even_round_a_sharp_corner_and_home():
    wedge = shapely.Polygon([(0, 0), (150, 0), (0, 30)])
    plan = make_plan(field(block(wedge), flight=FlightSettings(home=FRAME.latlon((-8, 10)))))
    covered = shapely.union_all([wedge, shapely.LineString([(-8, 10), (0, 10)])])
    assert covered.buffer(10.5).covers(plan.airspace.fence)
    assert plan.airspace.fence.covers(covered.buffer(9))
    assert plan.straight_home_is_safe
    assert not make_plan(field(block(HORSESHOE))).straight_home_is_safe
