"""Penalised logistic regression by coordinate descent (Friedman, Hastie and Tibshirani, 2010)."""

from __future__ import annotations

import math

import numpy as np

from cbexp.algorithms.kernels.jit import approximate_subroutine, kernel

_MAX_NEWTON_STEPS = 50
_MAX_SWEEPS = 2000
_MIN_CURVATURE = 1e-5


@approximate_subroutine
def _sweep(
    columns: np.ndarray,
    weights: np.ndarray,
    residuals: np.ndarray,
    curvatures: np.ndarray,
    coefficients: np.ndarray,
    lasso: float,
    ridge: float,
    admit: bool,
) -> float:
    """Update each coefficient in use, or with `admit` all; return the largest gain in the fit."""
    largest = 0.0
    for index in range(len(columns)):
        old, column = coefficients[index], columns[index]
        l1, l2 = (lasso, ridge) if index else (0.0, 0.0)
        if old == 0 and not admit:
            continue
        slope = 0.0
        for row in range(len(column)):
            slope += column[row] * residuals[row]
        if old == 0 and abs(slope) <= l1:
            continue
        if curvatures[index] < 0:
            curvature = 0.0
            for row in range(len(column)):
                curvature += weights[row] * column[row] * column[row]
            curvatures[index] = curvature
        pull = slope + curvatures[index] * old
        excess = abs(pull) - l1
        new = math.copysign(excess, pull) / (curvatures[index] + l2) if excess > 0 else 0.0
        change = new - old
        coefficients[index] = new
        for row in range(len(column)):
            residuals[row] -= change * weights[row] * column[row]
        gain = curvatures[index] * change * change
        largest = gain if gain > largest else largest
    return largest


@kernel
def descend(
    columns: np.ndarray,
    labels: np.ndarray,
    shares: np.ndarray,
    lasso: float,
    ridge: float,
    tolerance: float,
    coefficients: np.ndarray,
    margins: np.ndarray,
    scratch: np.ndarray,
    curvatures: np.ndarray,
) -> None:
    """Move each fit's coefficients, and its margins on all rows, to the penalised optimum.

    The first column is the intercept's. `shares[fit]` weights the rows, with 0 for one held out.
    """
    weights, residuals = scratch[0], scratch[1]
    for fit in range(len(shares)):
        beta, margin, share = coefficients[fit], margins[fit], shares[fit]
        for _ in range(_MAX_NEWTON_STEPS):
            _update_margins(columns, beta, margin)
            for row in range(len(labels)):
                probability = 1 / (1 + math.exp(-margin[row]))
                weights[row] = share[row] * max(probability * (1 - probability), _MIN_CURVATURE)
                residuals[row] = share[row] * (labels[row] - probability)
            for index in range(len(curvatures)):
                curvatures[index] = -1.0  # Computed when first needed.
            for sweep in range(_MAX_SWEEPS):
                admit = sweep == 0
                gain = _sweep(columns, weights, residuals, curvatures, beta, lasso, ridge, admit)
                if gain < tolerance:
                    break
            if admit:  # A first sweep over every column found nothing to gain.
                break
        _update_margins(columns, beta, margin)


@approximate_subroutine
def _update_margins(columns: np.ndarray, coefficients: np.ndarray, margins: np.ndarray) -> None:
    for row in range(len(margins)):
        margins[row] = 0.0
    for index in range(len(columns)):
        coefficient, column = coefficients[index], columns[index]
        if coefficient != 0:
            for row in range(len(margins)):
                margins[row] += coefficient * column[row]
