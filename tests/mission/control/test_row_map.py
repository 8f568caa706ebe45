"""Finding a row's first bush, and each bush again on the way back."""

from dataclasses import replace

import pytest

from edge.field.geometry import Geometry
from mission.control.overhead import first_plant
from mission.control.row_map import end_m, mapped, with_passed
from mission.control.signals import Planting, TrackedBush
from mission.control.state import Visit
from mission.plan.sites import Site
from tests.mission.fields import field

FARM = field()
SITE = Site(1, 0j, 36 + 0j, "left", Geometry(FARM, FARM.blocks[0]), both_sides=True)


def bush(place):
    return TrackedBush(0, place, (0, 0, 1, 1), True, True, 1.2)


def fly(out, back, drift_m=0.0):
    """Past these planting places, while GPS drifts by so much for each place that the drone passes."""
    visit = Visit()
    for place in out:
        visit = with_passed(visit, bush((1.2 + drift_m) * place + 0j), SITE)
    visit = replace(visit, first_side=visit.passed, passed=())
    for place in back:
        visit = with_passed(visit, bush(1.2 * place + drift_m * (2 * out[-1] - place) + 0.3j), SITE.way_back)
    return visit


@pytest.mark.parametrize("drift_m", [0, 0.06, -0.06])
def test_each_bush_keeps_its_number_and_geotag_though_gps_drifts_by_three_bushes(drift_m):
    places = [place for place in range(30) if place not in (7, 15, 16)]
    visit = fly(places, places[::-1], drift_m)
    assert [(each.number, each.geotag) for each in visit.passed] == [
        (each.number, each.geotag) for each in reversed(visit.first_side)
    ]
    last_m = SITE.way_back.on_row(visit.passed[-1].track.place).real
    assert end_m(visit, SITE.way_back) == pytest.approx(last_m + 0.6, abs=0.15)


def test_a_bush_that_either_side_misses_does_not_put_the_others_out_of_step():
    visit = fly([0, 1, 3, 4, 5], [5, 3, 2, 1, 0])
    assert [each.number for each in visit.passed] == [5, 3, 6, 2, 1]


def test_a_number_is_given_only_once_on_each_side():
    visit = fly([0, 1, 2], [2, 1])
    assert mapped(visit, bush(1.0 + 0j), SITE.way_back).number == 4


@pytest.mark.parametrize(
    ("bare_m", "living_m", "first_m"),
    [
        ([], [-0.3, 0.9, 2.1], 0.9),
        ([0.3, 1.5, 2.7], [3.9, 5.1], 3.9),
        ([], [10.1, 11.3], 0.6),
        ([0.3], [10.1], 1.5),
    ],
    ids=["planted", "a gap", "out of the picture", "a gap, and then out of the picture"],
)
def test_a_pass_skips_only_places_that_were_seen_to_be_bare(bare_m, living_m, first_m):
    plantings = tuple(Planting(at - 1.2j, at in living_m) for at in bare_m + living_m)
    assert first_plant(plantings, SITE) == pytest.approx(first_m - 1.2j)
