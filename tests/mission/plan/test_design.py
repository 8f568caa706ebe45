"""The design that edge-plan chooses, and what the command says of it."""

import re

import pytest
import shapely
from typer.testing import CliRunner

from edge.common.errors import InputError
from edge.field.model import CameraSettings, FlightSettings
from mission.plan.cli import app
from mission.plan.design import AS_GOOD, Outlook, choose_plan
from mission.plan.plan import make_plan, read_plan
from tests.mission.fields import block, field

HECTARE = field(block(shapely.box(0, 0, 100, 100)))


def test_a_hectare_gets_200_bushes_from_both_sides_on_one_battery_spread_over_it():
    choice = choose_plan(HECTARE)
    chosen, (sortie,) = Outlook.of(choice.plan), choice.plan.sorties
    assert chosen.both_sides and chosen.bushes >= 200 and chosen.samples >= 12
    assert 0.9 * 900 < sortie.duration_s <= 900
    assert sum(stratum.area_m2 for stratum in choice.plan.survey.strata) == pytest.approx(10_000, rel=1e-3)
    assert [(other.stretch_m > 0, other.both_sides) for other in choice.others] == [
        (False, False),
        (True, False),
    ]
    assert all(chosen.margin < other.margin for other in choice.others)


def test_no_other_number_of_rows_that_fits_the_battery_is_much_more_precise():
    chosen = Outlook.of(choose_plan(HECTARE).plan)
    for samples, stretch_m in [(8, None), (12, 20), (18, 11), (24, 5)]:
        plan = make_plan(HECTARE, "row", samples, stretch_m=stretch_m, both_sides=True)
        assert len(plan.sorties) == 1 and chosen.margin <= AS_GOOD * Outlook.of(plan).margin


def test_more_batteries_are_filled_and_give_a_narrower_margin():
    one, three = (choose_plan(HECTARE, batteries=count).plan for count in (1, 3))
    assert len(three.sorties) == 3 and three.sorties[-1].duration_s > 500
    assert Outlook.of(three).margin < Outlook.of(one).margin


def test_many_blocks_keep_enough_samples_each():
    farm = field(*(block(shapely.box(0, 25 * n, 30, 25 * n + 20), f"Block {n}") for n in range(12)))
    assert choose_plan(farm, batteries=1).plan.survey.sampling == "point"
    with pytest.raises(InputError, match="give more --batteries"):
        choose_plan(field(*farm.blocks, flight=FlightSettings(battery_time_s=300)), "row", batteries=1)


@pytest.mark.parametrize(
    "farm",
    [field(camera=CameraSettings(mount="fixed")), field(block(shapely.box(0, 0, 90, 60), hedge=True))],
    ids=["fixed camera", "hedge"],
)
def test_both_sides_are_neither_chosen_nor_accepted_where_they_cannot_be_joined(farm):
    assert not choose_plan(farm, "row").plan.survey.both_sides
    for plan in (choose_plan, make_plan):
        with pytest.raises(InputError, match="leave out --sides 2"):
            plan(farm, "row", both_sides=True)


@pytest.fixture
def run(tmp_path):
    def run(*arguments):
        return CliRunner().invoke(app, [str(tmp_path / "field.toml"), "--out", str(tmp_path), *arguments])

    run("--starter")
    return run


def test_the_command_prints_the_comparison_and_writes_the_best(run, tmp_path):
    heading, first, *others = run().output.splitlines()[:4]
    samples = len(read_plan(tmp_path).sites)
    assert "Precision" in heading
    assert re.fullmatch(rf" +{samples} rows of \d+ \w+, both sides +[\d,]+ +±[\d.]+% +chosen", first)
    assert sorted("points" in line for line in others) == [False, True]


@pytest.mark.parametrize(
    ("arguments", "sampling", "both_sides", "samples"),
    [
        ("--samples 6", "point", False, 6),
        ("--sampling row --grid 2x3", "row", False, 6),
        ("--sides 2 --samples 6", "row", True, 6),
        ("--manual", "point", False, 40),
    ],
)
def test_a_given_size_or_a_pilots_plan_is_not_chosen_over(
    run, tmp_path, arguments, sampling, both_sides, samples
):
    assert "chosen" not in run(*arguments.split()).output
    survey = read_plan(tmp_path).survey
    assert (survey.sampling, survey.both_sides, len(survey.samples)) == (sampling, both_sides, samples)


@pytest.mark.parametrize(
    "arguments", ["--sides 2 --manual", "--sides 2 --sampling point", "--batteries 2 --samples 9"]
)
def test_options_that_conflict_are_refused_with_the_way_out(run, arguments):
    assert "leave" in str(run(*arguments.split()).exception)
