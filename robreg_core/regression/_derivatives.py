"""The derivatives of a model's columns in one variable, from a parabola through three points."""

import numpy as np

from robreg_core._input import Floats, Mask, RegressionData
from robreg_core.errors import InputError

# In spreads of the variable. A derivative is then good to about ten digits.
_STEP = 1e-5


def derivatives(data: RegressionData, variables: Floats, name: str) -> Floats:
    """A row for each point. At a jump, they are those of the piece that holds the point."""
    j = data.predictors.variables.index(name)
    observed, points = data.groups[0].variables[:, j], variables[:, j]
    low, high = observed.min(), observed.max()
    step = np.full(len(points), _STEP * np.abs(observed - np.median(observed)).mean())
    if low > 0:  # A logarithm or a root bends ever faster towards 0.
        step = np.minimum(step, _STEP * np.maximum(points, low))
    step = np.maximum(step, 4 * np.spacing(np.abs(points)))
    # A spline has no value beyond the data, so at their ends both steps lead inwards.
    at_low = (points - step < low) & (low <= points)
    at_high = (points <= high) & (high < points + step)
    inwards = at_low * 1.0 - at_high
    slopes, rough = _differences(data, variables, j, step, inwards)
    for side in (1.0, -1.0):
        if (again := rough.any(axis=1) & (inwards == 0)).any():
            sides = np.full(again.sum(), side)
            slopes[again], rough[again] = _differences(
                data, variables[again], j, step[again], sides
            )
    if rough.any():
        row, column = np.argwhere(rough)[0]
        raise InputError(
            f"{data.predictors.names[column]} has no finite slope at {name} = {points[row]:g}"
        )
    return slopes


def _differences(
    data: RegressionData, variables: Floats, j: int, step: Floats, side: Floats
) -> tuple[Floats, Mask]:
    """From nodes that are moved a step to `side`; and where a column is no parabola there."""
    nodes = np.stack([variables] * 3)
    nodes[:, :, j] += step * (side + np.array([[-1], [0], [1]]))
    below, middle, above = np.split(data.predictors.expand(np.concatenate(nodes)).x, 3)
    bend = above - 2 * middle + below
    slopes = (above - below - 2 * side[:, None] * bend) / (nodes[2, :, j] - nodes[0, :, j])[:, None]
    sizes = np.maximum(np.ptp(data.groups[0].x, axis=0), np.abs(middle))
    return slopes, np.abs(bend) > _STEP * sizes
