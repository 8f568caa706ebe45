"""A number that carries its errors through sums and products, each error by its source."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

POOLED_DEGREES = 5
WELL_KNOWN_DEGREES = 60
"""For an error whose size is assumed, and not measured."""

ErrorKind = Literal["sampling", "pvr", "transfer", "stand", "ripeness"]
Source = tuple[ErrorKind, str]
"""Errors from one source move together, as when blocks share a calibration. Others are independent."""


@dataclass(frozen=True)
class Error:
    """A standard error, and how many values it rests on."""

    sd: float
    degrees_of_freedom: float

    def widened(self, degrees: float = POOLED_DEGREES) -> "Error":
        """An error with the same margin, but on enough degrees of freedom to be pooled with others."""
        if self.degrees_of_freedom >= degrees:
            return self
        return Error(self.sd * _student_t(self.degrees_of_freedom) / _student_t(degrees), degrees)


@dataclass(frozen=True)
class Estimate:
    """A value with its standard errors, kept apart by where they come from."""

    value: float
    errors: Mapping[Source, Error] = field(default_factory=dict)
    unmeasured: frozenset[ErrorKind] = frozenset()
    """Errors that it has, but that the data can't size."""
    below: float = 0.0
    above: float = 0.0
    """How far off the value may be either way, besides its errors, if a factor in it is only known to a
    range.
    """

    def __add__(self, other: "Estimate") -> "Estimate":
        return _combined(self.value + other.value, (self, 1.0), (other, 1.0))

    def __mul__(self, other: "Estimate | float") -> "Estimate":
        other = other if isinstance(other, Estimate) else Estimate(other)
        return _combined(self.value * other.value, (self, other.value), (other, self.value))

    def variance(self, kind: ErrorKind | None = None) -> float:
        return sum(error.sd**2 for source, error in self.errors.items() if kind in (None, source[0]))

    @property
    def degrees_of_freedom(self) -> float:
        """By Satterthwaite's formula: few picked bushes widen the interval as far as their error matters."""
        spread = sum(error.sd**4 / error.degrees_of_freedom for error in self.errors.values())
        return self.variance() ** 2 / spread if spread else math.inf

    @property
    def margin(self) -> float:
        """Student's t at 95 % times the standard error, as a share of the value."""
        if not self.value:
            return 0.0
        # Pooling errors that rest on two or three values each would make a farm surer than any of its blocks.
        widened = Estimate(self.value, {source: error.widened() for source, error in self.errors.items()})
        return _student_t(widened.degrees_of_freedom) * math.sqrt(widened.variance()) / self.value

    @property
    def interval(self) -> tuple[float, float]:
        """The 95 % interval, on a log scale: the errors multiply, and a crop can't be negative."""
        factor = math.exp(self.margin)
        return (self.value - self.below) / factor, (self.value + self.above) * factor


def total(estimates: Iterable[Estimate]) -> Estimate:
    return sum(estimates, Estimate(0.0))


def _combined(value: float, *terms: tuple[Estimate, float]) -> Estimate:
    errors: dict[Source, Error] = {}
    for estimate, slope in terms:
        for source, error in estimate.errors.items():
            earlier_sd = errors[source].sd if source in errors else 0.0
            errors[source] = Error(earlier_sd + slope * error.sd, error.degrees_of_freedom)
    return Estimate(
        value,
        errors,
        frozenset().union(*(estimate.unmeasured for estimate, _ in terms)),
        below=sum(slope * estimate.below for estimate, slope in terms),
        above=sum(slope * estimate.above for estimate, slope in terms),
    )


def _student_t(degrees_of_freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, 0.975))
