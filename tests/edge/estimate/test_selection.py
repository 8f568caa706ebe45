import numpy as np
import pytest

from edge.estimate.selection import (
    forward_selection,
    held_out,
    least_squares,
    least_squares_errors,
)
from tests.scorers import scorer_for


def table(rows=60, columns=12, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, columns)) * np.logspace(-2, 6, columns), rng.normal(size=rows)


@pytest.mark.parametrize("folds", [None, 4])
def test_no_row_helps_to_predict_itself(folds):
    x, y = table()
    changed = y.copy()
    changed[7] += 100
    before, after = held_out(least_squares, x, y, folds), held_out(least_squares, x, changed, folds)
    assert after[7] == before[7] and after[8] != before[8]


def test_the_closed_form_is_leave_one_out_even_with_constant_and_repeated_columns():
    x, y = table()
    stack = np.stack([x[:, :3], x[:, [0, 5, 5]], np.column_stack([x[:, 10:], np.full(len(y), 0.1)])])
    assert least_squares_errors(stack, y) == pytest.approx(scorer_for(least_squares)(stack, y), rel=1e-4)


def test_selection_finds_the_columns_that_matter_after_those_it_must_keep():
    x, noise = table()
    y = 3 * x[:, 9] / x[:, 9].std() + x[:, 2] / x[:, 2].std() + 0.3 * noise
    assert forward_selection(least_squares_errors, x, y)[:2] == [9, 2]
    assert forward_selection(least_squares_errors, x, y, keep=[0])[:3] == [0, 9, 2]


def test_rounded_shares_that_add_up_to_one_do_not_explode_on_a_row_of_zeros():
    rng = np.random.default_rng(0)
    shares, y = rng.dirichlet(np.ones(6), 60).round(5), rng.normal(size=60)
    assert abs(least_squares(shares, y, np.zeros((1, 6)))) < 3
