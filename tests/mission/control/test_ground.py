import numpy as np
import pytest

from mission.control.grade import grade_at
from mission.control.ground import Ground, Reading


def fly_over(surface_m, metres=30, canopy_m=1.8, grade=None):
    ground, estimates = Ground(), []
    for north_m in np.arange(0, metres, 0.3):
        reading = Reading(north_m / 3, complex(north_m), surface_m(north_m), canopy_m)
        ground = ground.with_reading(reading, grade)
        estimates.append((north_m, ground))
    return estimates[20:]


@pytest.mark.parametrize("slope", [-0.15, 0, 0.15])
def test_it_follows_a_slope_under_rows_and_alleys(slope):
    for north_m, ground in fly_over(lambda north_m: slope * north_m + 1.5 * (north_m % 3 < 1.2)):
        assert -0.35 < ground.highest_m - slope * north_m < 0.55


def test_it_is_sure_only_once_it_has_seen_both_canopy_and_ground():
    assert not any(ground.sure for _, ground in fly_over(lambda north_m: 1.5))
    assert all(ground.sure for _, ground in fly_over(lambda north_m: 1.5 * (north_m % 3 < 1.2)))


def test_one_stray_long_reading_does_not_lower_it():
    estimates = fly_over(lambda north_m: -1.0 if 14.9 < north_m < 15.1 else 0.0)
    assert min(ground.highest_m for _, ground in estimates) >= 0


def test_anything_taller_than_the_canopy_raises_it():
    ground = fly_over(lambda north_m: 3.0 * (north_m > 28.9))[-1][1]
    assert 3.0 - 1.8 <= ground.highest_m <= 1.25 * 3.0 - 1.8


@pytest.mark.parametrize(
    ("wild", "reacts", "remembers"), [(1, False, False), (2, True, False), (3, True, True)]
)
def test_one_wild_reading_is_ignored_two_are_obeyed_and_three_are_remembered(wild, reacts, remembers):
    estimates = fly_over(lambda north_m: 5.0 * (0 <= round(north_m / 0.3) - 90 < wild))
    assert any(ground.cautious_m > 3 for _, ground in estimates) == reacts
    assert (estimates[-1][1].cautious_m > 1) == remembers


def test_outside_the_blocks_whatever_is_below_is_the_ground():
    for north_m, ground in fly_over(lambda north_m: 0.8 * abs(north_m - 15), canopy_m=0):
        assert ground.cautious_m == pytest.approx(0.8 * abs(north_m - 15), abs=0.5)


def test_bushes_taller_than_the_canopy_are_remembered_along_an_alley_and_a_wild_reading_is_not():
    def after(*surfaces_m, canopy_m=1.8):
        ground = Ground()
        for step, surface_m in enumerate([0] * 8 + [*surfaces_m] + [0] * 100):
            ground = ground.with_reading(Reading(step / 5, complex(0.3 * step), surface_m, canopy_m))
        return ground

    overgrown = after(2.4, 2.4, 2.4, 2.4)
    assert 0.6 < overgrown.highest_m < 1.2
    assert overgrown.with_reading(Reading(99, 99 + 0j, 0, 0)).highest_m == 0
    assert [after(*each).highest_m < 0.1 for each in ([2.4], [2.05] * 4, [6] * 4)] == [True] * 3


@pytest.mark.parametrize("slope", [-0.24, 0, 0.1])
@pytest.mark.parametrize("gap_m", [(0, 0), (0, 7), (4, 7)])
def test_a_rows_slope_is_measured_and_a_long_gap_is_not_taken_for_one(slope, gap_m):
    heights_m, along_m = np.random.default_rng(1).normal(1.5, 0.12, 15), np.arange(0, 16, 0.3)
    surfaces_m = slope * along_m + heights_m[(along_m / 1.2).astype(int)] * ~(
        (gap_m[0] <= along_m) & (along_m < gap_m[1])
    )
    readings = [
        Reading(0, 1j * at, surface_m, 1.8) for at, surface_m in zip(along_m, surfaces_m, strict=True)
    ]
    assert grade_at(8j, -1j, readings) == pytest.approx(1j * slope, abs=0.03)


def test_with_its_slope_known_the_ground_does_not_lag_and_a_wrong_slope_never_lowers_the_floor():
    right, unknown, wrong = (
        fly_over(lambda north_m: north_m / 4, grade=each) for each in (0.25, None, -0.25)
    )
    assert all(abs(ground.likely_m - north_m / 4) < 0.01 for north_m, ground in right)
    assert all(north_m / 4 - ground.highest_m > 0.5 for north_m, ground in unknown)
    assert all(
        first.highest_m >= second.highest_m for (_, first), (_, second) in zip(wrong, unknown, strict=True)
    )


def test_along_a_row_the_top_of_the_next_one_raises_the_floor_but_is_not_taken_for_the_ground():
    estimates = fly_over(lambda north_m: 1.6 * (8 < north_m < 22), grade=0j)
    assert all(abs(ground.likely_m) < 0.25 for _, ground in estimates)
    assert max(ground.highest_m for _, ground in estimates) == pytest.approx(1.6, abs=0.05)


def test_a_wrong_slope_is_forgotten_once_it_is_put_right():
    ground = fly_over(lambda north_m: 0.0, grade=-0.3)[-1][1]
    assert ground.likely_m < -1
    assert ground.with_reading(Reading(10, 30 + 0j, 0.0, 1.8), 0j).likely_m > -0.01
