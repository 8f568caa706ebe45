"""The model-assisted estimator, its transfer and its draw, on numbers alone."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from edge.estimate.assisted import Picks, fit_load_models, measure_pvrs
from edge.estimate.canopy import Canopy
from edge.estimate.draw import Candidate, draw
from edge.estimate.load import Profile
from edge.estimate.ripeness import RipeCorrection
from edge.estimate.sampling import SampledBush, Visit
from edge.estimate.transfer import MeasuredPvr, transferred
from edge.estimate.uncertain import Error, Estimate, total

PROFILE = Profile(seen=300, ripe_share=0.3, log_depth=0.5, log_area=8.5, count_variance=0.1, sides=1)


def block(rng, hiding, noise, count=150):
    """Bushes, and their berries. A canopy's depth hides them by the power `hiding`."""
    berries, depths, areas = (
        rng.lognormal(mean, sd, count) for mean, sd in ((8, 0.3), (0.5, 0.15), (8.5, 0.3))
    )
    seen = berries * depths**-hiding * rng.lognormal(-1, noise, count)
    return [
        SampledBush(n, 0, canopy=Canopy(*own)) for n, *own in zip(seen, depths, areas, strict=True)
    ], berries


def estimated_mean(bushes, berries, picked, use_prior=True):
    picks = Picks([bushes[index] for index in picked], berries[picked])
    (model,) = fit_load_models([([Visit([bush]) for bush in bushes], picks)], use_prior=use_prior)
    return measure_pvrs([(model, picks)]).pvrs[0].value * model.profile.seen


@pytest.mark.parametrize(
    ("hiding", "noise", "most"), [(1.5, 0.2, 0.8), (0, 0.3, 0.95), (0, 0.08, 1.3), (-1, 0.2, 1.1), (0, 0, 1)]
)
def test_it_beats_the_plain_ratio_where_the_prior_holds_and_is_near_it_elsewhere(hiding, noise, most):
    rng, errors = np.random.default_rng(0), []
    for _ in range(150):
        (bushes, berries), picked = block(rng, hiding, noise), np.arange(10)
        errors.append(
            [estimated_mean(bushes, berries, picked, use) / berries.mean() - 1 for use in (True, False)]
        )
    ours, plain = np.sqrt(np.mean(np.square(errors), axis=0))
    assert ours <= most * plain + 1e-9


def test_with_every_bush_picked_it_is_exact_however_wrong_the_model():
    bushes, berries = block(np.random.default_rng(1), hiding=-3, noise=0.5, count=30)
    assert estimated_mean(bushes, berries, np.arange(30)) == pytest.approx(berries.mean())


@pytest.mark.parametrize("power", [0, 1])
def test_picks_that_favour_heavy_bushes_are_weighted_back(power):
    """Heavy bushes hold far more than their counts say, and no model is there to allow for it."""
    rng = np.random.default_rng(4)
    seen = rng.lognormal(5, 0.6, 5000)
    chances, berries = (seen / seen.mean() + 0.25) ** power, seen**1.5
    picked = rng.choice(5000, 600, p=chances / chances.sum())
    bushes = [SampledBush(count, 0) for count in seen]
    assert estimated_mean(bushes, berries, picked, use_prior=False) == pytest.approx(berries.mean(), rel=0.04)


def test_a_model_that_finds_a_third_as_many_berries_gives_the_same_yield():
    bushes, berries = block(np.random.default_rng(2), hiding=1.5, noise=0.2)
    fewer = [replace(bush, berries=bush.berries / 3) for bush in bushes]
    picked = np.arange(10)
    assert estimated_mean(fewer, berries, picked) == pytest.approx(estimated_mean(bushes, berries, picked))


def test_bare_bushes_and_those_with_no_canopy_do_no_harm():
    bushes, berries = block(np.random.default_rng(3), hiding=1.5, noise=0.2)
    bushes[:3] = (
        SampledBush(0, 0),
        replace(bushes[1], canopy=None),
        replace(bushes[2], canopy=Canopy(2, None)),
    )
    berries[0] = 0
    assert estimated_mean(bushes, berries, np.arange(30)) == pytest.approx(berries.mean(), rel=0.1)


def test_a_reused_pvr_follows_the_canopy_and_is_less_sure_the_more_the_bushes_differ():
    def reused(**changes):
        return transferred(
            [MeasuredPvr(8, Error(0.05, 9), PROFILE)], replace(PROFILE, **changes), None, "", ""
        )[0]

    alike, denser, lighter = reused(), reused(log_depth=0.7), reused(seen=100)
    assert alike.value == lighter.value == pytest.approx(8) and 1.2 < denser.value / 8 < 1.6
    assert 0.2 < alike.margin < min(denser.margin, lighter.margin)


def test_errors_of_transfer_cancel_between_the_blocks_that_were_picked():
    measured = [MeasuredPvr(8, Error(0.1, 9), PROFILE)] * 2
    blocks = [transferred(measured, PROFILE, own, "", str(own))[0] for own in (0, 1)]
    assert blocks[0].variance("transfer") > 0.01
    assert total(blocks).variance("transfer") == pytest.approx(0)


def test_the_ripe_correction_holds_at_another_ripeness():
    correction = RipeCorrection.of_picks([0.2, 0.2], ripe=[500, 500], picked=[1500, 1500])
    assert correction.share(Estimate(0.5), "").value == pytest.approx(2 / 3)


def candidates(seed, count=40):
    return [Candidate(f"{seed} {n}", 1 + n % 3, load=n, depth=n * 7 % 11, side="") for n in range(count)]


def test_a_bush_is_drawn_in_step_with_its_weight_and_each_draw_spans_the_loads():
    draws = [draw(candidates(seed), 10, 10) for seed in range(400)]
    assert all(sorted(each.load for each in drawn)[1] < 12 and len(set(drawn)) == 10 for drawn in draws)
    by_weight = Counter(each.weight for drawn in draws for each in drawn)
    assert [by_weight[weight] / 4000 for weight in (1, 2, 3)] == pytest.approx(
        np.divide([14, 26, 39], 79), abs=0.02
    )


def test_a_half_done_list_keeps_its_other_bushes():
    bushes = [replace(each, weight=1) for each in candidates(0)]
    first = draw(bushes, 10, 10)
    assert draw([replace(each, is_picked=each in first[:4]) for each in bushes], 6, 10) == first[4:]
