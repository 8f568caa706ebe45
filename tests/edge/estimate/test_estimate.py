import math

import numpy as np
import pytest

from benchmarks import estimator
from edge.estimate.assisted import Picks, measure_pvrs, plain_model
from edge.estimate.crop import Crop
from edge.estimate.precision import expected_error, expected_margin, ways_to_target
from edge.estimate.pvr import Pvr, pvr_from_harvests
from edge.estimate.sampling import SampledBush, Visit, berries_per_bush, catchment_m2, mean_seen, stand_share
from edge.estimate.transfer import transferred
from edge.estimate.uncertain import Error, Estimate, total
from edge.photos.blueberry import BLUEBERRY

TABLE_18 = [882, 1451, 511, 711, 420], [3312, 3996, 2888, 2920, 1404]
TABLE_19 = [891, 885, 1012, 1856, 1071], [1404, 2920, 2888, 3996, 3312]
TABLE_20 = [1109, 831, 1261, 713, 1210], [2407, 3215, 1963, 2307, 1963]


def visits(*counts, picked=False):
    return [Visit([SampledBush(count, 0, picked=picked)]) for count in counts]


def pvr_from_picks(seen, picked):
    picks = Picks([SampledBush(count, 0) for count in seen], picked)
    model = plain_model(picks)
    measured = measure_pvrs([(model, picks)])
    return Pvr(transferred(measured.pvrs, model.profile, 0, "", "")[0], measured.covariances[0])


@pytest.mark.parametrize(("table", "ratio"), [(TABLE_18, 3.65), (TABLE_19, 2.54)])
def test_the_papers_tables(table, ratio):
    pvr = pvr_from_picks(*table)
    assert round(pvr.ratio.value, 2) == ratio
    assert berries_per_bush(visits(*table[0]), pvr).value == pytest.approx(2904)


def test_the_uncalibrated_pvr_pools_the_papers_tables():
    seen, picked = np.hstack([TABLE_18, TABLE_19, TABLE_20])
    assert round(pvr_from_picks(seen, picked).ratio.value, 2) == BLUEBERRY.paper_pvr


def test_with_every_bush_picked_the_error_is_that_of_the_picks_alone():
    estimate = berries_per_bush(visits(*TABLE_18[0], picked=True), pvr_from_picks(*TABLE_18))
    assert math.sqrt(estimate.variance()) == pytest.approx(np.std(TABLE_18[1], ddof=1) / math.sqrt(5))


def test_a_simple_sample_has_students_margin():
    assert mean_seen(visits(90, 100, 110)).margin == pytest.approx(4.303 * 10 / math.sqrt(3) / 100, rel=1e-3)


def test_strata_are_weighted_and_neighbours_paired():
    counts = {(0, 0): 10, (0, 1): 12, (1, 1): 100, (1, 0): 104}
    estimate = mean_seen([Visit([SampledBush(count, 0)], cell=cell) for cell, count in counts.items()])
    assert estimate.variance() == pytest.approx((2**2 + 4**2) / 4**2)
    assert mean_seen([Visit([SampledBush(10, 0)], 3), Visit([SampledBush(50, 0)], 1)]).value == 20


def test_a_pass_is_one_sample_however_many_bushes_it_has():
    estimate = mean_seen([Visit([SampledBush(10, 0)] * 30), Visit([SampledBush(30, 0)] * 10), Visit([])])
    assert (estimate.value, estimate.degrees_of_freedom) == pytest.approx((15, 1))


def test_catchment_matches_the_nearest_bush_on_a_grid():
    places = np.array([(row * 3, along) for row in (-1, 0, 1) for along in np.arange(-8, 8, 0.5)])
    places = places[(places[:, 0] != 0) | (places[:, 1] <= 0) | (places[:, 1] >= 4)]
    points = np.random.default_rng(0).uniform((-2, -1), (2, 3), (40_000, 2))
    nearest = places[np.linalg.norm(points[:, None] - places, axis=2).argmin(axis=1)]
    assert catchment_m2([0.5, 4], 3) == pytest.approx(16 * (nearest == 0).all(axis=1).mean(), rel=0.02)


def test_stand_is_living_over_places_and_absent_if_never_counted():
    assert stand_share([Visit([], places=10, living=9), Visit([], places=30, living=21)]).value == 0.75
    assert stand_share(visits(1, 2)) is None


@pytest.mark.parametrize(("second_source", "sd"), [("one", 20), ("other", math.hypot(10, 10))])
def test_a_shared_pvr_error_does_not_average_out(second_source, sd):
    blocks = [Estimate(100, {("pvr", source): Error(10, 9)}) for source in ("one", second_source)]
    farm = Crop.of_farm([Crop.of_block(1, 1, berries, Estimate(0.5), 0.002, True) for berries in blocks])
    assert math.sqrt(farm.berries.variance()) == pytest.approx(sd)
    assert math.sqrt(farm.weight_kg.variance()) == pytest.approx(sd * 0.002)


def test_blocks_with_two_picks_each_do_not_make_a_sure_farm():
    blocks = [Estimate(100, {("pvr", name): Error(2, 1)}) for name in "abc"]
    assert blocks[0].margin == pytest.approx(0.02 * 12.706, rel=1e-3)
    assert total(blocks).margin > 0.8 * blocks[0].margin / math.sqrt(3)


def test_an_assumed_pvr_leaves_its_error_unmeasured():
    crop = Crop.of_block(1, 1, berries_per_bush(visits(90, 110), Pvr.assumed(3)), Estimate(0), None, True)
    assert (crop.berries.value, crop.interval_kind) == (300, "sampling only")


def test_one_picked_bush_does_not_make_a_sure_yield():
    berries = berries_per_bush(visits(*[99, 101] * 20), pvr_from_picks([100], [300]))
    assert berries.value == 300
    assert berries.margin == pytest.approx(2 * 0.46, rel=0.01)


def test_harvests_that_disagree_widen_the_pvr():
    seen = [Estimate(1000, {("sampling", name): Error(10, 20)}) for name in "ab"]
    agreed, at_odds = (pvr_from_harvests(seen, picked).ratio for picked in ([3000, 3000], [2000, 4000]))
    assert agreed.value == at_odds.value == 3
    assert (agreed.variance(), at_odds.variance()) == pytest.approx((9 * 200 / 2000**2, 1))


def test_advice_names_the_effort_that_helps():
    def efforts(sampling_sd, pvr_sd):
        errors = {("sampling", ""): Error(sampling_sd, 1e6), ("pvr", ""): Error(pvr_sd, 1e6)}
        return [
            (way.more_samples, way.more_picks)
            for way in ways_to_target(Estimate(1, errors), 40, 10, 40, pvr_sd * 10**0.5)
        ]

    # Twice the target's standard error takes four times the effort.
    assert efforts(0.102, 0) == [(120, 0)]
    assert efforts(0, 0.102) == [(0, 30)]
    assert efforts(0.0721, 0.0721) == [(217, 19)]  # as flying is cheaper than picking
    assert efforts(0.03, 0.03) == []


def test_the_expected_error_falls_with_picks_bushes_and_sides():
    assert expected_margin(80, 40) < expected_margin(40, 20) < expected_margin(40, 10)
    assert expected_error(10, 10) == expected_error(10, 10, sides=2) == pytest.approx(0.33 / math.sqrt(10))
    assert expected_error(200, 10) < expected_error(20, 10, bushes_per_sample=10) < expected_error(20, 10)
    assert expected_error(20, 10, 10, sides=2) < expected_error(20, 10, 10)


@pytest.mark.parametrize("sampling", ["point", "row"])
def test_the_interval_covers_seeded_fields(sampling):
    figures = estimator.score(range(50_000, 50_400), sampling)
    assert 0.92 <= figures["coverage"] <= 0.98
    assert abs(figures["bias"]) < 0.025
    assert 0.035 < figures["median error"] < figures["the same picks with no drone"]
