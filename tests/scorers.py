"""Cross-validation done the slow, plain way, to check the quick ways against."""

import numpy as np

from edge.estimate.selection import held_out, rmse


def scorer_for(learner, folds=None):
    return lambda stack, y: np.array([rmse(held_out(learner, x, y, folds), y) for x in stack])
