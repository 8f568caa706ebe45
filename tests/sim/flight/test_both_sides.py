"""Rows photographed from both sides on the stand-in, judged against the orchard's truth."""

from itertools import groupby

import pytest

from edge.common.errors import InputError
from edge.field.model import CameraSettings
from mission.control.state import Phase
from mission.onboard.card import Card
from mission.onboard.replay import replay_card
from mission.onboard.stills import MAX_UNWRITTEN_PHOTOS
from sim.flight.aircraft import JOB_DELAYS_S
from sim.flight.faults import Fault
from sim.flight.harness import InjectedFault
from sim.flight.scoring import plants_by_bush, wrongly_joined
from sim.scene.orchard import Layout
from tests.flying import fly
from tests.sim.flight.test_faults import check_ending

ROWS = Layout(4, 20, berries_per_bush=100)


def fly_rows(card, **changes):
    usual = {"layout": ROWS, "camera": CameraSettings(), "wind_m_s": 4, "gps_drift_m": 1.5}
    return fly(card, sampling="row", both_sides=True, **usual | changes)


def check_joined(flown):
    plants = plants_by_bush(flown.photos)
    assert wrongly_joined(flown.photos) == 0
    assert len(plants) >= 15 and all(len(own) == 2 for own in plants.values())
    assert all(each.whole for each in flown.photos)
    for site in flown.plan.sites.values():
        sides = [side for side, _ in groupby(e.photo.side for e in flown.photos if e.photo.sample == site.id)]
        assert sides == [site.side, site.way_back.side]
        # Living plants are numbered along each row.
        passed = sorted(own[0] for (sample, _), own in plants.items() if sample == site.id)
        assert passed == list(range(passed[0], passed[-1] + 1))
    assert (flown.sorties[0].trouble, flown.sorties[0].landed) == ("", True)
    assert flown.sorties[0].min_clearance_m > 1.25


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"camera": CameraSettings(mount="servo"), "shaken_share": 0.1},
        {"layout": Layout(4, 20, berries_per_bush=100, slope=(0.17, 0.17))},
        {"layout": Layout(5, 20, berries_per_bush=100, row_spacing_m=2.2)},
    ],
    ids=["gimbal", "servo", "up and down a steep row", "over the next row"],
)
def test_each_bush_has_one_number_and_a_photo_from_each_side(changes, tmp_path):
    flown = fly_rows(tmp_path, **changes)
    check_joined(flown)
    assert flown.sorties[0].flight_s == pytest.approx(flown.plan.sorties[0].duration_s, rel=0.12)
    assert [each.difference for each in replay_card(tmp_path)] == [None]


@pytest.mark.parametrize("slow", [{"still": 1.4}, {"card": 4.0}], ids=["camera", "card"])
def test_a_slow_camera_or_card_slows_the_pass_and_loses_no_bush(slow, tmp_path, monkeypatch):
    def add_photo(card, *photo, add=Card.add_photo):
        add(card, *photo)
        unwritten.append(card.unwritten_photos)

    unwritten = []
    monkeypatch.setattr(Card, "add_photo", add_photo)
    for kind, delay_s in slow.items():
        monkeypatch.setitem(JOB_DELAYS_S, kind, delay_s)
    flown = fly_rows(tmp_path)
    check_joined(flown)
    assert max(unwritten) <= MAX_UNWRITTEN_PHOTOS
    assert 1 < flown.sorties[0].flight_s / flown.plan.sorties[0].duration_s < 1.5


@pytest.mark.parametrize("fault", [Fault.TAKEOVER, Fault.CARD_FULL, Fault.SERVICE_KILLED])
def test_a_fault_at_full_speed_along_a_row_ends_as_any_other(fault, tmp_path):
    flown = fly_rows(tmp_path, gps_drift_m=0, fault=InjectedFault(fault, Phase.PASS, after_s=0.6))
    check_ending(fault, flown, tmp_path)


def test_a_fixed_camera_is_not_planned_from_both_sides(tmp_path):
    with pytest.raises(InputError, match="not by a fixed camera"):
        fly_rows(tmp_path, camera=CameraSettings(mount="fixed"))
