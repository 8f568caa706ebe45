"""Counting on a Dask cluster. A photo travels with its task, so a worker needs no card, and can be lost."""

import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

import dask
from distributed import Client, Future

from edge.common.errors import InputError
from edge.photos.cluster_worker import ModelsNeeded, Order, count_on_worker, runtime
from edge.photos.counter import LocalCounter
from edge.photos.method import CountSettings, Method
from edge.photos.one_photo import Counted, Request

CONNECT_S = 10.0
NO_WORKERS_S = 60.0
POLL_S = 2.0
ANSWER_S = 30.0
"""A call that is under way when the client is closed would otherwise never return."""
PHOTOS_AT_ONCE = (4, 64)
GPU_BACKENDS = ("cuda", "tensorrt")
CARRY_ON = "Finished photos are kept; run the same command again to carry on."


class ClusterCounter:
    """Sends each photo to a Dask worker to be counted."""

    def __init__(self, address: str, settings: CountSettings) -> None:
        self._address = address
        self._order, self._order_with_models = _orders(settings)
        try:
            self._client: Any = Client(address, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"--cluster {address}: no Dask scheduler answers there ({error}); start it with "
                "`dask scheduler`, and give the address that it prints, as tcp://10.0.0.5:8786."
            ) from None
        self._dask_settings = dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 GB"})
        try:
            self._refuse_other_releases()
            # Twice the threads, so that each one's next photo is on its way.
            threads = sum(self._client.nthreads().values())
        except BaseException:
            self.close()
            raise
        self.photos_at_once = min(max(2 * threads, PHOTOS_AT_ONCE[0]), PHOTOS_AT_ONCE[1])

    def method(self) -> Method:
        return self._order.method

    def count(self, data: bytes, request: Request) -> Counted:
        outcome = self._ask(self._order, data, request)
        if isinstance(outcome, ModelsNeeded):
            outcome = self._ask(self._order_with_models, data, request)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def close(self) -> None:
        self._client.close()
        self._dask_settings.__exit__(None, None, None)

    def _refuse_other_releases(self) -> None:
        """Check before any task is sent, as one that can't be unpickled may take its worker down."""
        found = self._client.get_versions(packages=["berryscout"])
        ours = found["client"]["packages"]["berryscout"]
        machines = {f"the worker {name}": each for name, each in found["workers"].items()}
        for name, versions in ({"the scheduler": found["scheduler"]} | machines).items():
            if (theirs := versions["packages"]["berryscout"]) != ours:
                has = f"Berryscout {theirs}" if theirs else "no Berryscout"
                raise InputError(
                    f"--cluster {self._address}: {name} has {has}, and this computer has {ours}; "
                    "install the same release there."
                )

    def _ask(self, order: Order, data: bytes, request: Request) -> Counted | Exception:
        try:
            return self._outcome(self._client.submit(count_on_worker, order, data, request, pure=False))
        except Exception as error:  # Dask's share no narrower base, and a worker's may be anything
            cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
            raise ConnectionError(f"the cluster at {self._address} failed: {cause}. {CARRY_ON}") from error

    def _outcome(self, task: Future) -> Counted | Exception:
        """Dask would wait for ever for a worker to join."""
        staffed_s = time.monotonic()
        while time.monotonic() - staffed_s < NO_WORKERS_S:
            with suppress(TimeoutError):
                if not task.done():
                    task.exception(POLL_S)
            if task.done():
                outcome: Counted | Exception = task.result(ANSWER_S)
                return outcome
            if self._client.nthreads(callback_timeout=ANSWER_S):
                staffed_s = time.monotonic()
        raise TimeoutError(f"it has had no worker for {NO_WORKERS_S:.0f} s; start one with `dask worker`")


def _orders(settings: CountSettings) -> tuple[Order, Order]:
    """The order without the user's own models, and with them. `auto` means this computer's back end."""
    if settings.backend in GPU_BACKENDS:  # only the workers need have one
        method = replace(LocalCounter(replace(settings, backend="auto")).method(), backend=settings.backend)
    else:
        method = LocalCounter(settings).method()
    order = Order(settings.fruit, settings.weights, method, runtime(method.backend))
    own = {"berry_model": settings.berry_model, "bush_model": settings.bush_model}
    files = {name: path.read_bytes() for name, path in own.items() if path}
    return replace(order, model_files=None if files else {}), replace(order, model_files=files)
