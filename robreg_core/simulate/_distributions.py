"""Distributions of predictors and errors."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from robreg_core._input import Floats, check_number
from robreg_core.errors import InputError


class Distribution(ABC):
    """A distribution, defined as a transform of the standard normal.

    Correlated normals then give dependent groups with the right margins.
    """

    @abstractmethod
    def from_normal(self, z: Floats, rng: np.random.Generator) -> Floats:
        """Turn standard normal values into values of this distribution."""

    def __call__(self, rng: np.random.Generator, size: int) -> Floats:
        """Draw `size` values."""
        return self.from_normal(rng.standard_normal(size), rng)


@dataclass(frozen=True)
class Normal(Distribution):
    """The normal distribution with the given mean and standard deviation."""

    mean: float = 0.0
    sd: float = 1.0

    def __post_init__(self) -> None:
        check_number("mean", self.mean)
        check_number("sd", self.sd, 0, math.inf, "[)")

    def from_normal(self, z: Floats, rng: np.random.Generator) -> Floats:
        return self.mean + self.sd * z


@dataclass(frozen=True)
class GH(Distribution):
    """Tukey's g-and-h distribution: (exp(g Z) - 1) / g * exp(h Z^2 / 2), with median 0.

    Parameters
    ----------
    g : float
        Skewness. The first factor is Z when `g` is 0.
    h : float
        Weight of the tails, 0 or more. `GH(0, 0)` is the standard normal.
    """

    g: float = 0.0
    h: float = 0.0

    def __post_init__(self) -> None:
        check_number("g", self.g)
        check_number("h", self.h, 0, math.inf, "[)")

    def from_normal(self, z: Floats, rng: np.random.Generator) -> Floats:
        skewed = np.expm1(self.g * z) / self.g if self.g else z
        return skewed * np.exp(self.h / 2 * z * z) if self.h else skewed


@dataclass(frozen=True)
class T(Distribution):
    """Student's t distribution with `df` degrees of freedom."""

    df: float

    def __post_init__(self) -> None:
        check_number("df", self.df, 0)

    def from_normal(self, z: Floats, rng: np.random.Generator) -> Floats:
        return z / np.sqrt(rng.chisquare(self.df, z.shape) / self.df)


@dataclass(frozen=True)
class ContaminatedNormal(Distribution):
    """Standard normal, but with standard deviation `sd` at probability `share`."""

    share: float = 0.1
    sd: float = 10.0

    def __post_init__(self) -> None:
        check_number("share", self.share, 0, 1, "[]")
        check_number("sd", self.sd, 0)

    def from_normal(self, z: Floats, rng: np.random.Generator) -> Floats:
        return np.where(rng.random(z.shape) < self.share, self.sd * z, z)


Source: TypeAlias = Any
"""One of ours, a frozen SciPy distribution, or a function `(rng, size) -> values`."""


def check_source(name: str, source: Source, *, correlated_by: str | None = None) -> None:
    if isinstance(source, type) or not (callable(source) or hasattr(source, "rvs")):
        raise InputError(
            f"{name} must be a distribution such as GH(0.2, 0), a frozen SciPy distribution or a "
            f"function (rng, size) -> values, got {source!r}"
        )
    if correlated_by and not (isinstance(source, Distribution) or hasattr(source, "ppf")):
        raise InputError(
            f"{correlated_by} needs {name} to be a Distribution or a frozen SciPy distribution: "
            "the draws of a plain function cannot be correlated"
        )


def draw(source: Source, rng: np.random.Generator, size: int) -> Floats:
    if isinstance(source, Distribution):
        return source(rng, size)
    drawn = source.rvs(size=size, random_state=rng) if hasattr(source, "rvs") else source(rng, size)
    values = np.array(drawn, dtype=np.float64)
    if values.shape != (size,):
        raise InputError(
            f"the distribution {source!r} was asked for {size} values and gave an array of shape "
            f"{values.shape}"
        )
    return values


def from_normal(source: Source, z: Floats, rng: np.random.Generator) -> Floats:
    if isinstance(source, Distribution):
        return source.from_normal(z, rng)
    from scipy.special import ndtr

    return np.asarray(source.ppf(ndtr(z)), dtype=np.float64)
