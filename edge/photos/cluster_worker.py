"""What a cluster's worker runs."""

import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import get_worker

from edge.common.errors import InputError
from edge.common.weights import Weights
from edge.photos.counter import LocalCounter
from edge.photos.fruit import Fruit
from edge.photos.method import CountSettings, Method
from edge.photos.one_photo import Counted, Request
from edge.vision.images import UnreadablePhoto

ORDERS_KEPT = 4
"""Runs with different models may share a cluster."""


@dataclass(frozen=True)
class Order:
    """How to count. A worker that would do it any other way refuses."""

    fruit: Fruit
    weights: Weights
    method: Method
    runtime: str | None
    model_files: dict[str, bytes] | None = field(default=None, compare=False, repr=False)
    """The user's own models, by option. None if there are some, but they are sent only when asked for."""


class ModelsNeeded(Exception):
    """The worker asks for the order again, with the user's model files in it."""


def runtime(backend: str) -> str | None:
    """The version of a CPU back end that is loaded. OpenVINO also chooses its arithmetic by the processor."""
    if backend == "openvino":
        precision = sys.modules[backend].Core().get_property("CPU", "INFERENCE_PRECISION_HINT")
        return f"{version(backend)} in {precision.get_type_name()}"
    return str(sys.modules[backend].__version__) if backend == "onnxruntime" else None


def count_on_worker(order: Order, data: bytes, request: Request) -> Counted | Exception:
    """Expected errors are returned, since Dask logs a raised one as a crash."""
    try:
        counter, _folder = _counter(order)
        return counter.count(data, request)
    except (ModelsNeeded, UnreadablePhoto) as error:
        return error
    except InputError as error:
        return InputError(f"the worker {get_worker().address} can't give the same counts: {error}")


@lru_cache(ORDERS_KEPT)
def _counter(order: Order) -> tuple[LocalCounter, TemporaryDirectory[str]]:
    """A counter for the order, and the folder of its models, which lasts as long as it is held."""
    if order.model_files is None:
        raise ModelsNeeded
    folder, method = TemporaryDirectory(dir=get_worker().local_directory), order.method
    paths = {name: Path(folder.name, f"{name}.onnx") for name in order.model_files}
    for name, path in paths.items():
        path.write_bytes(order.model_files[name])
    counter = LocalCounter(
        CountSettings(
            fruit=order.fruit,
            region=method.region,
            backend=method.backend,
            weights=order.weights,
            berry_model=paths.get("berry_model"),
            bush_model=paths.get("bush_model"),
        )
    )
    _check(asdict(counter.method()), asdict(method), "install the same there, or stop it")
    _check(
        {method.backend: runtime(method.backend)},
        {method.backend: order.runtime},
        "install the same version there, and for unlike processors add --backend onnxruntime",
    )
    return counter, folder


def _check(own: Mapping[str, object], wanted: Mapping[str, object], way_out: str) -> None:
    for name, value in wanted.items():
        if own[name] != value:
            raise InputError(f"its {name.replace('_', ' ')} is {own[name]}, not {value}; {way_out}.")
