"""The networks that edge-model trains, and how each is fed and exported."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from edge.common.errors import InputError

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Architecture:
    """A detector's network, and the sizes that it is trained and run at."""

    task: str
    name: str
    definition: str
    """An Ultralytics model file."""
    window_px: tuple[int, int]
    """Width and height in training."""
    input_px: tuple[int, int]
    """Width and height once exported."""
    max_iou: float
    object_size_px: tuple[float, float] | None = None
    """The range that a photo's median object is scaled to; None fits the whole photo into the input."""
    runs_in_int8: bool = False
    """Whether it may run in 8-bit integers, which needs no convolution's input to be negative."""


# The first of each task is its default.
ARCHITECTURES = (
    Architecture(
        "berry", "berry", str(FOLDER / "berry.yaml"), (256, 256), (640, 640), 0.4, (9.0, 13.0), True
    ),
    Architecture("berry", "teacher", str(FOLDER / "teacher.yaml"), (256, 256), (384, 384), 0.4, (16.0, 24.0)),
    Architecture("berry", "yolov5s", "yolov5s.yaml", (640, 640), (640, 640), 0.4, (16.0, 32.0)),
    Architecture("bush", "yolov5s", "yolov5s.yaml", (320, 224), (320, 224), 0.5),
    Architecture("bush", "small", str(FOLDER / "small-bush.yaml"), (320, 224), (320, 224), 0.5),
)


def find_architecture(task: str, name: str | None = None) -> Architecture:
    return choose_architecture(ARCHITECTURES, task, name)


class NamedForTask(Protocol):
    """What the architectures of detectors and of segmenters have in common."""

    @property
    def task(self) -> str: ...
    @property
    def name(self) -> str: ...


Choice = TypeVar("Choice", bound=NamedForTask)


def choose_architecture(architectures: Sequence[Choice], task: str, name: str | None) -> Choice:
    """The task's architecture of that name; with no name, its first."""
    choices = {each.name: each for each in architectures if each.task == task}
    if name and name not in choices:
        raise InputError(f'there is no {task} architecture "{name}"; choose {", ".join(choices)}.')
    return choices[name] if name else next(iter(choices.values()))
