"""Choosing the weights, with the shipped networks."""

import shutil
from dataclasses import replace

import pytest

from edge.common.errors import InputError
from edge.common.weights import Weights
from edge.count.job import count_cards
from edge.count.options import Options
from edge.photos.method import Region
from edge.vine.count.fruit import GRAPE
from tests.edge.count.cards import encoded, fly, summary, survey
from tests.scenes import close_up

FIELD = """
row_spacing = "3 m"
bush_spacing = "1 m"
row_bearing = "0 deg"
boundary = [[39.64, -74.76], [39.6409, -74.76], [39.6409, -74.7582], [39.64, -74.7582]]
"""


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/bush.jpg").write_bytes(encoded(close_up()[0]))
    return tmp_path / "photos"


@pytest.fixture
def open_field(tmp_path):
    (tmp_path / "field.toml").write_text(f'weights = "Open"\n{FIELD}')
    return tmp_path / "field.toml"


def used(out):
    weights = summary(out)["weights"]
    assert weights["terms"] in (out / "report.html").read_text(encoding="utf-8")
    return weights["berry"], weights["bush"], weights["commercial_use"]


def test_each_set_counts_and_the_results_give_its_terms(edge_count, photos, out):
    assert edge_count(photos, "--region", "whole")[0] == 0
    assert used(out) == ("standard", "standard", False)
    standard = summary(out)
    assert edge_count(photos, "--region", "whole", "--weights", "open")[0] == 0
    assert used(out) == ("open", "open", True)
    assert summary(out)["method"]["berry_model"] == Weights.OPEN.sha256("berry")
    assert summary(out)["berries"] != standard["berries"]
    assert sum(summary(out)["berries"].values()) == pytest.approx(sum(standard["berries"].values()), rel=0.3)


def test_the_field_file_chooses_unless_the_option_does(photos, open_field, out):
    options = Options(field=open_field, region=Region.WHOLE)
    count_cards([photos], out, options)
    assert used(out) == ("open", "open", True)
    count_cards([photos], out, replace(options, weights=Weights.STANDARD))
    assert used(out) == ("standard", "standard", False)


def test_a_card_is_counted_with_the_weights_that_flew_it(tmp_path, out):
    plan = survey()
    fly(tmp_path / "card", replace(plan, field=replace(plan.field, weights=Weights.OPEN)), {1: 20})
    count_cards([tmp_path / "card"], out)
    assert used(out) == ("open", "open", True)


def test_an_own_model_is_never_said_to_be_free_and_a_renamed_one_keeps_its_terms(photos, tmp_path, out):
    own, options = tmp_path / "own.onnx", Options(region=Region.WHOLE, weights=Weights.OPEN)
    shutil.copy(Weights.STANDARD.model("berry"), own)
    count_cards([photos], out, replace(options, berry_model=own))
    assert used(out) == ("standard", "open", False)
    own.write_bytes(Weights.OPEN.model("berry").read_bytes().replace(b"pytorch", b"PyTorch"))
    count_cards([photos], out, replace(options, berry_model=own))
    assert used(out) == ("own", "open", None)
    count_cards([photos], out, replace(options, berry_model=own, weights=None))
    assert used(out) == ("own", "standard", False)


def test_grapes_are_not_counted_with_standard_weights_when_open_ones_are_asked_for(photos, open_field, out):
    with pytest.raises(InputError, match="no open weights for the grape"):
        count_cards([photos], out, Options(fruit=GRAPE, field=open_field))
