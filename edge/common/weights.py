"""The two sets of shipped networks, which differ in who may use them. Imports nothing heavy."""

from enum import StrEnum
from functools import cache
from pathlib import Path

from edge.common.files import sha256_of

FOLDER = Path(__file__).parents[1] / "weights"


class Weights(StrEnum):
    """A set of shipped networks."""

    STANDARD = "standard"
    """The most accurate. Their training data forbids commercial use."""
    OPEN = "open"
    """Free for commercial use. There is a berry model and a bush model."""

    def stem(self, task: str) -> str:
        """The name that a task's ONNX file and its checkpoint share."""
        return task if self is Weights.STANDARD else f"{task}-{self}"

    def model(self, task: str) -> Path:
        return FOLDER / f"{self.stem(task)}.onnx"

    def sha256(self, task: str) -> str | None:
        """None if the set has no model for the task."""
        return _sha256_if_there(self.model(task))


def weights_with(sha256: str, task: str) -> Weights | None:
    """The set that a model file belongs to, whatever it is called. None for the user's own."""
    return next((each for each in Weights if each.sha256(task) == sha256), None)


@cache
def _sha256_if_there(path: Path) -> str | None:
    return sha256_of(path) if path.is_file() else None
