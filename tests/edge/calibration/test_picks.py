"""Picked bushes, and the calibrations made from them."""

from dataclasses import replace
from pathlib import Path

import pytest

from edge.calibration.file import read_calibrations
from edge.common.errors import InputError
from edge.count.job import count_cards
from edge.count.options import Options, Region
from tests.edge.count.cards import block, fly, save, summary, survey, table

SEEN = {1: 100, 2: 200, 3: 150, 4: 150}
DUKE = block(cultivar="Duke", berry_weight_kg=0.002)
CLEAN = "bush,berries\nS1,1200\nS2,2100\n"


@pytest.fixture
def flown(card):
    fly(card, survey(DUKE), SEEN)
    return card


@pytest.fixture
def count(flown, out, tmp_path):
    def run(card=flown, **options):
        for name, text in options.items():
            if name == "picked" and isinstance(text, str):
                options[name] = tmp_path / f"{name}.csv"
                options[name].write_bytes(text.encode())
        return count_cards([card], out, Options(**options))

    return run


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffBUSH;Berries\r\n1;1.200\r\n;\r\n2;2 100,0\r\n",
        'Picks, June 2026,\n\n Photo ,Notes,Berry count\n1-1.JPG,"wet, '
        'late","1,200"\nphotos\\2-1.jpg,,2100\nTotal,,3300',
        "sep=;\nbush;berries\n1;1200\n2;2100\n3;\n",
        "bush\tgreen\tblue\n1\t1000\t200\n2\t2100\t\n",
        "bush,pick,berries\n1,1,600\n1,2,600\n2,1,2000\n2,2,100\n",
        "bush,Pick 1,Pick 2\n1,600,600\n2,2000,100\n",
        "bush;Weight (kg)\n1;2,4\n2;4,2\n",
        "bush,weight,green\n1,2000 g,200\n2,4.2kg,\n",
        "bush,weight_g,berry weight (g)\n1,1200,1\n2,6300,3\n",
        'bush,weight (g)\n1,"2,400"\n2,4200.0\n',
        "bush,views,green,blue,picked_berries\nS1,1,100,0,1200\nS2,1,200,0,2100\nS3,1,150,0,\n",
        "bush,berries,weight\n1,1200,99 lb\n2,,4.2 kg\n",
        "bush,ripe,pink,Red berries,green\n1,200,300,100,600\n2,2100,,,0\n",
        "bush,No. of blue,green/pink,Total\n1,200,1000,1200\n2,100,2000,2100\n",
        "bush,weight (g),green weight (g),green berry weight (g)\n1,400,500,0.5\n2,200,1000,\n",
        "bush,weight (g),green (g),handful berries,handful weight (g)\n1,400,500,100,50\n2,200,2000,50,50\n",
        "#,bush,row no,Brix,berries,Price paid\n1,1,14,12.5,1200,3\n2,2,15,11,2100,3\n",
    ],
)
def test_picked_files_as_people_write_them(count, text):
    assert count(picked=text).farm.pvr == (pytest.approx(11), "picked")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bush,berries\n9,100", 'line 2: no counted bush is called "9"'),
        ("bush,berries\n1,1,200", "more cells than headings"),
        ("bush,berries\n1,-5", "0 or more"),
        ("bush,berries\n1,lots", "write a number"),
        ("bush,ripe,gren\n1,900,100", 'did you mean "green"'),
        ("bush,berries,green\n1,900,100", "include the green ones"),
        ("bush,pick,berries\n1,1,900\n1,2,", "picked clean"),
        ("bush,berries\n1,2.5", "not a count"),
        ("bush,weight\n1,5.2", "no known unit"),
        ('bush,weight (g)\n1,"1,200"', "thousands or a fraction"),
        ("bush;weight (kg)\n1;1.200", "thousands or a fraction"),
        ("bush,berries\n1,900\nS1,900", "listed again"),
        ("bush,berries\n1,0", "give no PVR"),
        ("bush,berries\n1,", "no row has an amount"),
        ("bush,berries,count\n1,2,3", "two columns"),
        ("bush,weight (g),green weight (g)\n1,400,500", "needs that of one green berry"),
        ("bush,weight (g),pink (lb)\n1,400,2", "needs that of one pink berry"),
        ("bush,ripe,green\n1,200,1000\n2,300,", "line 3: green is blank"),
        ("bush,berries,culls\n1,900,120", 'the column "culls" holds amounts, and is not understood'),
        ("bush,berries,\n1,900,120", "a column with no heading holds amounts"),
        (
            "bush,ripe,green,total\n1,100,500,900",
            "its total is 900 berries, but its other columns come to 600",
        ),
        ("bush,berries,ripe %\n1,900,0.15", "write a percentage"),
        ("bush,berries\n1,1200\n2,21000", "one may be mistyped"),
        ("bush,berries\n1,7\n2,12", "If they are weights, add the unit"),
        ("1,1200\n2,2100", "no row of headings"),
    ],
)
def test_doubtful_picked_files_name_the_cause(count, text, message):
    with pytest.raises(InputError, match=message):
        count(picked=text)


@pytest.mark.parametrize("typed", [18_000, 180, 0])
def test_a_pick_far_out_of_line_waits_to_be_confirmed(flown, out, edge_count, tmp_path, typed):
    sheet = tmp_path / "picked.csv"
    sheet.write_text(f"bush,berries,confirmed\n1,1200\n2,2100\n3,{typed}")
    _, printed = edge_count(flown, "--picked", sheet)
    assert printed.startswith(f"{sheet} line 4: {typed:,} berries from S3 is far out of line")
    assert summary(out)["pvr"]["value"] == pytest.approx(11)
    assert [row["bush"] for row in table(out / "to-pick.csv")] == ["S4"]
    sheet.write_text(sheet.read_text() + ",yes")
    edge_count(flown, "--picked", sheet)
    assert summary(out)["pvr"]["value"] == pytest.approx((3300 + typed) / 450, rel=0.02)


def test_a_small_bush_and_a_leafy_one_are_not_out_of_line(card, count):
    fly(card / "more", survey(block("Pond", 40, cultivar="Duke")), {1: 8, 2: 20})
    picks = {"photos/1": 1200, "photos/2": 2100, "photos/3": 1500, "more/photos/1": 90, "more/photos/2": 1800}
    text = "photo,berries\n" + "".join(f"{name}-1.jpg,{berries}\n" for name, berries in picks.items())
    results = count(picked=text)
    assert not results.pick_warnings and len(results.calibrations[0].picks) == 5
    assert results.farm.pvr[0] == pytest.approx(6690 / 478, rel=0.2)


@pytest.mark.parametrize(
    ("text", "share"),
    [
        ("bush,ripe,green\n1,150,850\n2,300,1700", 0.15),
        ("bush,weight (g),pink,green\n1,300,250,600\n2,600,500,1200", 0.15),
        ("bush,berries,ripe\n1,1000,150\n2,2000,300", 0.15),
        ("bush,berries,ripe %\n1,1000,15\n2,2000,15 %", 0.15),
        ("bush,pick,ripe,green\n1,1,150,0\n1,2,850,0\n2,1,300,0\n2,2,1700,0", 0.3),
        ("bush,ripe\n1,1000\n2,2000", 0.3),
    ],
)
def test_the_ripe_share_of_the_picked_bushes_corrects_the_one_seen(tmp_path, out, count, text, share):
    fly(tmp_path / "ripening", survey(DUKE), SEEN, ripe=0.3)
    crop = count(tmp_path / "ripening", picked=text).crop
    assert crop.ripe_berries / crop.berries.value == pytest.approx(share)


def test_that_correction_holds_as_the_fruit_ripens(tmp_path, out, count):
    fly(tmp_path / "june", survey(DUKE), SEEN, ripe=0.5)
    count(tmp_path / "june", picked="bush,ripe,green\n1,250,750\n2,500,1500")  # PVRs of 5 and 15
    fly(tmp_path / "july", survey(DUKE), SEEN, day=14, ripe=0.9)
    later = count(tmp_path / "july", calibration=out / "calibration.json").farm.latest[0]
    assert later.ripe_share == pytest.approx(0.9 * 5 / (0.9 * 5 + 0.1 * 15))


def test_both_sides_of_a_bush_share_its_one_total(tmp_path, count):
    for name, seen in {"A1": 80, "B1": 120, "A2": 50}.items():
        save(tmp_path / f"loose/{name}.jpg", seen)
    results = count(
        tmp_path / "loose", picked="bush,photo,berries\nx,A1.jpg,330\nx,B1.jpg,330\ny,A2.jpg,120\n"
    )
    assert (len(results.bushes), results.farm.pvr[0]) == (2, 3)
    with pytest.raises(InputError, match="listed again"):
        count(tmp_path / "loose", picked="bush,photo,berries\nx,A1.jpg,330\nx,B1.jpg,300\n")


def test_the_same_file_name_on_two_cards_is_two_bushes(tmp_path, drawn, out):
    cards = [
        save(tmp_path / f"{name}/DCIM/a.jpg", seen).parents[1] for name, seen in (("one", 10), ("two", 30))
    ]
    assert [bush.id for bush in count_cards(cards, out).bushes] == ["one/DCIM/a", "two/DCIM/a"]
    (tmp_path / "picked.csv").write_text("photo,card,berries\nDCIM/a.jpg,two,120\n")
    assert count_cards(cards, out, Options(picked=tmp_path / "picked.csv")).farm.pvr[0] == 4


def test_the_draw_is_balanced_and_its_form_can_be_filled_in_where_it_lies(card, out, count):
    fly(card / "more", survey(DUKE, cuts_m=range(0, 61, 2)), dict.fromkeys(range(1, 31), 20), day=9)
    count()
    form = table(out / "to-pick.csv")
    assert sorted(row["side"] for row in form) == ["east"] * 5 + ["west"] * 5
    filled = "\n".join([",".join(form[0]), *(",".join((row | {"berries": "70"}).values()) for row in form)])
    (out / "to-pick.csv").write_text(filled)
    results = count(picked=out / "to-pick.csv")
    assert (results.farm.pvr[0], (out / "to-pick.csv").read_text()) == (pytest.approx(3.5), filled)
    assert not {bush.id for bush in results.to_pick} & {row["bush"] for row in form}


def test_a_bush_in_two_surveys_needs_its_date(card, count):
    fly(card / "later", survey(DUKE), dict.fromkeys(SEEN, 50), day=7)
    with pytest.raises(InputError, match="in 2 surveys"):
        count(picked=CLEAN)
    assert count(picked="bush,survey,berries\n1,2026-06-27,200\n").farm.pvr[0] == 4


def test_a_calibration_is_reused_with_its_error_and_outlives_later_runs(out, count):
    first = count(picked=CLEAN).crop.berries
    count(pvr=3)
    again = count(calibration=out / "calibration.json").crop.berries
    assert (again.value, again.interval) == (first.value, first.interval)
    assert (summary(out)["pvr"]["source"], summary(out)["yield"]["interval"]) == ("calibration", "full")


@pytest.mark.parametrize(
    ("options", "flight", "message"),
    [
        ({"region": Region.FILTER}, {}, "--region crop, not filter"),
        ({"berry_model": Path("other.onnx")}, {}, "another berry model"),
        ({"bush_model": Path("other.onnx")}, {}, "another bush model"),
        ({}, {"pitch_deg": -20.0}, "view angle of -45°, not -20°"),
        ({}, {"hedge_length_m": 1.0}, "single bushes"),
        ({}, {"cultivar": "Draper"}, "cultivar Duke, not Draper"),
    ],
)
def test_a_calibration_is_not_applied_across_a_mismatch(out, tmp_path, count, options, flight, message):
    count(picked=CLEAN)
    fly(tmp_path / "other", survey(replace(DUKE, cultivar=flight.pop("cultivar", "DUKE"))), SEEN, **flight)
    with pytest.raises(InputError, match=message):
        count(tmp_path / "other", calibration=out / "calibration.json", **options)


def test_a_cultivar_with_no_picks_stays_uncalibrated(card, out, count):
    fly(card / "pond", survey(block("Pond", 40, cultivar="Draper")), {1: 10, 2: 20, 3: 30, 4: 40})
    results = count(picked="photo,berries\nphotos/1-1.jpg,1200\nphotos/2-1.jpg,2100\n")
    assert {each.survey.block.name: each.chosen.source for each in results.farm.latest} == {
        "North": "picked",
        "Pond": "paper",
    }
    assert summary(out)["notes"][0].startswith("Uncalibrated (Pond)")
    north, pond = (
        each.crop.berries.value
        for each in sorted(results.farm.latest, key=lambda each: each.survey.block.name)
    )
    low, high = results.crop.berries.interval
    assert low < north + pond * 2.3 / 2.76 and high > north + pond * 9 / 2.76


def test_picks_of_one_cultivar_leave_the_others_in_the_file(card, out, count):
    fly(card / "pond", survey(block("Pond", 40, cultivar="Draper")), {1: 10, 2: 20})
    count(picked="photo,berries\nphotos/1-1.jpg,1200\n")
    count(picked="photo,berries\npond/photos/1-1.jpg,50\n")
    count(picked="photo,berries\npond/photos/1-1.jpg,70\n")
    stored = read_calibrations(out / "calibration.json")
    assert {each.cultivar: each.pvr.ratio.value for each in stored} == {"Duke": 12, "Draper": 7}
