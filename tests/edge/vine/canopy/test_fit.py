import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.svm import SVR

from edge.common.errors import InputError
from edge.common.sheets import csv_bytes
from edge.estimate.selection import rmse, standardised
from edge.vine.canopy.features import FEATURES, WHOLE_NUMBER_FEATURES
from edge.vine.canopy.fit import fit_vines, predict_vines, read_fit
from edge.vine.canopy.learners import SVR_MARGIN, SVR_SCORING_FOLDS, forest, svr, svr_errors
from edge.vine.canopy.sheets import FEATURE_COLUMNS, Measuring, Vine, feature_row, read_features
from edge.vine.canopy.validation import validate
from tests.scorers import scorer_for

MEASURING = Measuring("sha256:aa", "sha256:bb", "1600x1200", "given")


def vineyard(count, seed=0):
    """Leaves hide a share of the crop that F5 gives away. The other features are noise."""
    rng, vines = np.random.default_rng(seed), []
    for number in range(count):
        features = {
            name: rng.integers(10**6) if name in WHOLE_NUMBER_FEATURES else round(rng.random(), 5)
            for name in FEATURES
        }
        berries = int(rng.uniform(300, 1800))
        features |= {"F1": round(0.6 * berries * np.exp(-1.5 * features["F5"])), "F28": number % 2}
        vines.append(Vine(f"{number}.jpg", None, berries, features, MEASURING))
    return vines


def saved(path, vines):
    path.write_bytes(csv_bytes(("photo", *FEATURE_COLUMNS), map(feature_row, vines)))
    return [path]


def arrays(vines):
    table = {name: np.array([vine.features[name] for vine in vines], float) for name in FEATURES}
    return table, np.array([vine.berries for vine in vines], float)


def test_svr_and_the_forest_agree_with_scikit_learn():
    table, y = arrays(vineyard(160))
    x = np.column_stack([table[name] for name in ("F1", "F5", "F9")])
    x, new_x, y, new_y = x[:80], x[80:], y[:80], y[80:]
    theirs = SVR(kernel="linear", epsilon=SVR_MARGIN).fit(standardised(x, x), (y - y.mean()) / y.std())
    assert svr(x, y, new_x) == pytest.approx(
        theirs.predict(standardised(new_x, x)) * y.std() + y.mean(), abs=5
    )
    stack = np.stack([x[:, :2], x[:, ::2]])
    assert svr_errors(stack, y) == pytest.approx(scorer_for(svr, SVR_SCORING_FOLDS)(stack, y), rel=0.03)
    theirs = RandomForestRegressor(min_samples_leaf=2, random_state=0).fit(x, y).predict(new_x)
    assert rmse(forest(x, y, new_x), new_y) == pytest.approx(rmse(theirs, new_y), rel=0.1)


@pytest.mark.parametrize("folds", [None, 3])
def test_a_vine_has_no_say_in_the_features_or_fit_that_judge_it(folds):
    table, berries = arrays(vineyard(21))
    candidates, changed = [("svr", "D3"), ("linear", "D4"), ("multiplicative", "D5")], berries.copy()
    changed[4] *= 30
    for before, after in zip(
        *(validate(table, each, candidates, folds) for each in (berries, changed)), strict=True
    ):
        assert before.predicted[4] == after.predicted[4] and before.predicted[5] != after.predicted[5]


def test_the_best_fit_is_kept_and_holds_for_other_vines(tmp_path):
    vines, others = vineyard(60), vineyard(30, seed=1)
    unharvested = [replace(vine, berries=None) for vine in others]
    done = fit_vines(saved(tmp_path / "a.csv", vines + unharvested), tmp_path / "fit", folds=3)
    table, berries = arrays(vines)
    assert len(done.scores) == 24 and done.best.method == "multiplicative"
    assert done.best.nrmse == pytest.approx(rmse(done.best.predicted, berries) / berries.mean())
    assert done.best.nrmse < 0.4 * done.baseline.nrmse
    assert done.occlusion_rates == pytest.approx(1 - table["F1"] / berries)

    unharvested[0] = replace(unharvested[0], photo="=1+1.jpg", features=others[0].features | {"F1": 5000})
    fit = read_fit(tmp_path / "fit")
    estimated = predict_vines(saved(tmp_path / "b.csv", unharvested), fit, tmp_path / "new")
    assert fit == done.fit and estimated[1:] == pytest.approx(arrays(others)[1][1:], rel=0.2)
    rows = list(csv.DictReader((tmp_path / "new" / "berries.csv").read_text().splitlines()))
    assert [row["beyond_fit"] for row in rows[:2]] == ["F1", ""] and rows[0]["photo"] == "'=1+1.jpg"
    assert (tmp_path / "new" / "berries.png").exists() and (tmp_path / "fit" / "validation.png").exists()


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    fit_vines(saved(folder / "a.csv", vineyard(20)), folder / "fit", 2, "forest", "D2")
    return folder / "fit" / "fit.json"


@pytest.mark.parametrize("name", ["canopy_model", "berry_model", "photo_size", "zone_source"])
def test_features_measured_another_way_are_refused(tmp_path, stored, name):
    *vines, last = vineyard(25)
    features = saved(
        tmp_path / "a.csv", [*vines, replace(last, measuring=replace(MEASURING, **{name: "other"}))]
    )
    with pytest.raises(InputError, match=f"24.jpg has the {name} other"):
        predict_vines(features, read_fit(stored), tmp_path / "out")
    with pytest.raises(InputError, match=f"24.jpg has the {name} other"):
        fit_vines(features, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"version": 2}, "upgrade"), ({"berries": [1]}, "damaged"), ({"method": "x"}, "damaged")],
)
def test_a_newer_or_damaged_fit_is_refused(tmp_path, stored, change, cause):
    (tmp_path / "fit.json").write_text(json.dumps(json.loads(stored.read_text()) | change))
    with pytest.raises(InputError, match=cause):
        read_fit(tmp_path)


def colourless(vine):
    return replace(vine, features={name: value for name, value in vine.features.items() if name != "F28"})


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda vines: vines[:19], "19 vines have their berries filled in"),
        (lambda vines: [*vines, vines[3]], "features of 3.jpg again"),
        (lambda vines: [colourless(vines[0]), *vines[1:]], "0.jpg has no F28"),
        (lambda vines: [replace(vine, berries=500) for vine in vines], "every vine has 500"),
        (lambda vines: [replace(vine, berries=vine.berries // 100) for vine in vines], "not clusters"),
    ],
)
def test_vines_that_cannot_be_fitted_are_refused(tmp_path, spoil, cause):
    with pytest.raises(InputError, match=cause):
        fit_vines(saved(tmp_path / "a.csv", spoil(vineyard(24))), tmp_path / "out")


def test_colour_may_be_left_out_altogether(tmp_path):
    features = saved(tmp_path / "a.csv", [*map(colourless, vineyard(20))])
    assert [*fit_vines(features, tmp_path / "out", 2, "svr", "D2").fit.features] == [*FEATURES[:27]]


def test_features_survive_a_european_spreadsheet_but_not_a_lost_column(tmp_path):
    (path,) = saved(tmp_path / "a.csv", vines := vineyard(3))
    text = path.read_text()
    path.write_text("Block 7;\n" + text.replace(",", ";").replace(";0.", ";0,").replace("\n0,", "\n0."))
    assert read_features([path]) == vines
    path.write_text(text.replace("F17", "notes"))
    with pytest.raises(InputError, match="no column F17"):
        read_features([path])
