"""Cross-validation and forward selection of a regression's features. `x` has a row a plant."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Learner = Callable[[Floats, Floats, Floats], Floats]
"""A function that learns from `x` and `y`, and predicts for the rows of a third array."""
Scorer = Callable[[Floats, Floats], Floats]
"""A function that gives the cross-validated RMSE of each of a stack of candidates for `x`."""

LEAST_GAIN = 0.02
"""A feature must cut the error by this share. The best of many useless ones always cuts it a little."""


def folds_of_rows(rows: int, folds: int | None) -> NDArray[np.int64]:
    """The fold of each row; with no `folds`, each row is a fold of its own.

    Rows are dealt in turn, so that every fold spans a list that is in order of variety or place.
    """
    return np.arange(rows) % (folds or rows)


def held_out(learner: Learner, x: Floats, y: Floats, folds: int | None = None) -> Floats:
    """Cross-validation: each row's prediction by a fit that never saw it.

    A learner may return a stack of predictions, one for each of several methods. So does this, then.
    """
    fold_of_row = folds_of_rows(len(y), folds)
    in_folds = [fold_of_row == fold for fold in range(fold_of_row.max() + 1)]
    by_fold = np.concatenate([learner(x[~out], y[~out], x[out]) for out in in_folds], axis=-1)
    predicted = np.empty(by_fold.shape)
    predicted[..., np.argsort(fold_of_row, kind="stable")] = by_fold
    return predicted


def rmse(predicted: Floats, y: Floats) -> Floats:
    return np.asarray(np.sqrt(np.mean((predicted - y) ** 2, axis=-1)))


def forward_selection(scorer: Scorer, x: Floats, y: Floats, keep: Sequence[int] = ()) -> list[int]:
    """The columns worth using: those in `keep`, then in turn the one that cuts the error most.

    It stops when none cuts the error enough, or when there would be under five rows to a column.
    """
    chosen = list(keep)
    error = scorer(x[None, :, chosen], y)[0]
    while (others := [n for n in range(x.shape[1]) if n not in chosen]) and 5 * (len(chosen) + 1) <= len(y):
        errors = scorer(np.stack([x[:, [*chosen, other]] for other in others]), y)
        if not errors.min() < (1 - LEAST_GAIN) * error:
            break
        chosen.append(others[errors.argmin()])
        error = errors.min()
    return chosen


def standardised(x: Floats, like: Floats) -> Floats:
    """A column of ones, then `x` scaled by the mean and spread of `like`. A constant column becomes 0."""
    spread = np.where(np.ptp(like, axis=-2, keepdims=True) > 0, like.std(axis=-2, keepdims=True), np.inf)
    scores = (x - like.mean(axis=-2, keepdims=True)) / spread
    return np.concatenate([np.ones((*x.shape[:-1], 1)), scores], axis=-1)


def least_squares(x: Floats, y: Floats, new_x: Floats) -> Floats:
    """Linear regression. Columns that add up to another, but for rounding, are taken to do so exactly."""
    return np.asarray(standardised(new_x, x) @ np.linalg.lstsq(standardised(x, x), y, rcond=1e-3)[0])


def least_squares_errors(stack: Floats, y: Floats) -> Floats:
    """The leave-one-out RMSE of `least_squares`, in closed form: a residual over one minus its leverage."""
    design = standardised(stack, stack)
    gram = design.mT @ design + 1e-9 * np.eye(design.shape[-1])
    inverse = np.linalg.inv(gram) @ design.mT
    residuals = y - (design @ (inverse @ y)[..., None])[..., 0]
    leverage = np.sum(design * inverse.mT, axis=-1)
    return rmse(residuals / np.maximum(1 - leverage, 1e-12), np.zeros(len(y)))
