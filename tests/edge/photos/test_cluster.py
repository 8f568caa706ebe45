"""--cluster, on a real Dask cluster of spawned processes on loopback."""

import asyncio
import socket
from dataclasses import replace
from pathlib import Path

import dask
import psutil
import pytest
from distributed import LocalCluster

from edge.common.errors import InputError
from edge.common.weights import Weights
from edge.count.job import count_cards
from edge.count.options import Options
from edge.photos import cluster, counter, counts
from edge.photos.method import Region
from tests.edge.count.cards import DRAWN_FRUIT, encoded, save, summary
from tests.scenes import close_up

SAME_FILES = ("photos.csv", "berries.csv", "bushes.csv", "to-pick.csv", "report.html")


def loopback_cluster(workers):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # its health routes, on any free port
    )


@pytest.fixture(scope="module")
def farm():
    with loopback_cluster(2) as local:
        yield local


@pytest.fixture
def options(farm, tmp_path, monkeypatch):
    """The model's path is from a folder that the workers are not in."""
    monkeypatch.chdir(tmp_path)
    Path("own.onnx").write_text(tmp_path.name)
    return Options(
        fruit=DRAWN_FRUIT, berry_model=Path("own.onnx"), boxes=True, cluster=farm.scheduler.address
    )


@pytest.fixture
def photos(card):
    for number in range(24):
        save(card / f"{number:02}.jpg", 3 * number, number)
    (card / "cut.jpg").write_bytes((card / "05.jpg").read_bytes()[:9000])
    return card


def same_results(first, second):
    return all((first / name).read_bytes() == (second / name).read_bytes() for name in SAME_FILES)


def test_a_stopped_run_resumes_on_either_side(photos, out, options, monkeypatch):
    def stop(done, total):
        if done == 8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        count_cards([photos], out, options, stop)
    here, count_photo = [], counter.count_photo
    monkeypatch.setattr(counter, "count_photo", lambda *args: here.append(1) or count_photo(*args))
    assert count_cards([photos], out, replace(options, cluster=None)).seen == {"green": 828, "blue": 276}
    assert 0 < len(here) <= 18


def test_workers_count_with_the_open_weights_when_asked(farm, tmp_path):
    card, options = tmp_path / "bush.jpg", Options(boxes=True, weights=Weights.OPEN, region=Region.WHOLE)
    card.write_bytes(encoded(close_up()[0]))
    count_cards([card], tmp_path / "here", options)
    count_cards([card], tmp_path / "there", replace(options, cluster=farm.scheduler.address))
    assert same_results(tmp_path / "here", tmp_path / "there")


def test_real_photos_give_the_same_files(shared, farm, tmp_path):
    card = min((shared / "data/drone-photos").glob("*.jpg"))
    count_cards([card], tmp_path / "here", Options(boxes=True))
    count_cards([card], tmp_path / "there", Options(boxes=True, cluster=farm.scheduler.address))
    assert same_results(tmp_path / "here", tmp_path / "there")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda order: replace(order, method=replace(order.method, version="9")), r"version is .*, not 9"),
        (lambda order: replace(order, method=replace(order.method, backend="cuda")), "colour, not cuda"),
        (lambda order: replace(order, runtime="1.0"), r"its colour is None, not 1\.0"),
    ],
)
def test_a_worker_that_would_count_otherwise_refuses(photos, out, options, monkeypatch, change, message):
    orders = cluster._orders
    monkeypatch.setattr(cluster, "_orders", lambda options: map(change, orders(options)))
    with pytest.raises(InputError, match=f"the worker tcp://127.0.0.1.*{message}"):
        count_cards([photos], out, options)
    assert not list(out.rglob("*.zip"))


@pytest.mark.filterwarnings("ignore::distributed.versions.VersionMismatchWarning")
def test_another_release_is_refused_before_any_photo_is_sent(photos, out, options, monkeypatch):
    # The scheduler is in this process, and so has it too.
    monkeypatch.setattr("distributed.versions._version_cached", lambda package: "9.0")
    with pytest.raises(InputError, match=r"the worker \S+ has Berryscout .*this computer has 9\.0"):
        count_cards([photos], out, options)


def test_a_worker_killed_midway_changes_nothing(photos, tmp_path, options, farm):
    victim = psutil.Process(next(iter(farm.workers.values())).pid)
    held = []

    def kill_one(done, total):
        held.append(len(farm.scheduler.tasks))
        if done == 6:
            victim.kill()

    count_cards([photos], tmp_path / "there", options, kill_one)
    count_cards([photos], tmp_path / "here", replace(options, cluster=None))
    assert not victim.is_running()
    assert summary(tmp_path / "there")["photos"] == {"counted": 24, "skipped": 1}
    assert same_results(tmp_path / "here", tmp_path / "there")
    assert max(held) <= 12  # the cluster holds a few photos, never the card


def test_a_cluster_with_no_workers_is_an_error_and_not_a_wait(card, out, monkeypatch):
    save(card / "a.jpg", 1)
    monkeypatch.setattr(cluster, "POLL_S", 0.05)
    monkeypatch.setattr(cluster, "NO_WORKERS_S", 0.2)
    with loopback_cluster(0) as local, pytest.raises(ConnectionError, match="no worker"):
        count_cards([card], out, Options(cluster=local.scheduler_address))


def test_a_scheduler_lost_midway_is_an_error(card, out, monkeypatch):
    save(card / "a.jpg", 1)
    monkeypatch.setattr(cluster, "CONNECT_S", 1)
    with dask.config.set({"distributed.comm.timeouts.connect": "1s"}), loopback_cluster(0) as local:

        async def close_once_busy():
            while not local.scheduler.tasks:
                await asyncio.sleep(0.02)
            await local.scheduler.close()

        local.loop.add_callback(close_once_busy)
        with pytest.raises(ConnectionError, match="Finished photos are kept"):
            count_cards([card], out, Options(cluster=local.scheduler_address))


def test_an_unreachable_scheduler_or_no_dask_is_bad_input(card, edge_count, monkeypatch):
    save(card / "a.jpg", 1)
    monkeypatch.setattr(cluster, "CONNECT_S", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        for typed in (address, f"htp://{address}"):
            status, printed = edge_count(card, "--cluster", typed)
            assert status == 2 and "no Dask scheduler answers" in printed
        monkeypatch.setattr(counts, "find_spec", lambda name: None)
        assert "--cluster needs Dask" in edge_count(card, "--cluster", address)[1]
