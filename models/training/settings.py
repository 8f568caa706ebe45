"""What a training run can be asked."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass, field
from pathlib import Path

from edge.common.cores import usable_cores
from edge.common.weights import Weights

SHIPPED = Path(__file__).parents[1] / "checkpoints"


@dataclass(frozen=True)
class Settings:
    """The options of one training run."""

    task: str = "berry"
    architecture: str | None = None
    start: str | None = None
    """A checkpoint, "standard", "open", "imagenet" or "scratch"; by default "standard", where it fits."""
    epochs: int = 40
    minutes: float | None = None
    """How long each fold trains, in place of `epochs`."""
    folds: int = 1
    shares: tuple[float, ...] = ()
    """How often each folder is drawn from; by default in proportion to its size."""
    renames: dict[str, str] = field(default_factory=dict)
    batch: int | None = None
    learning_rate: float | None = None
    workers: int | None = None
    seed: int = 0

    @property
    def starting_weights(self) -> Weights | None:
        """The shipped set that `start` names, if it names one. "shipped" is the standard set."""
        return {"shipped": Weights.STANDARD, **{str(each): each for each in Weights}}.get(self.start or "")

    @property
    def feeding_workers(self) -> int:
        return min(8, usable_cores()) if self.workers is None else self.workers

    def shares_of(self, sources: Sequence[Sized]) -> list[float]:
        """How often to draw from each folder. One with nothing left to train on gets 0."""
        shares = self.shares or map(len, sources)
        return [share if len(source) else 0 for share, source in zip(shares, sources, strict=True)]
