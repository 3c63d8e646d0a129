"""Plain logistic regression by Newton's method: where the fair linear models start.

    L(θ) = Σ [log(1 + exp(dᵢ)) − yᵢ·dᵢ] + (l2/2)·‖w‖²,    dᵢ = w·xᵢ + b,    y in {0, 1}

scikit-learn finds the same minimum, but the fair models also need the Hessian there.
"""

import warnings

import numpy as np
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning

BLOCK = 2048  # rows at a time: small arrays stay in the processor's cache


class LogisticLoss:
    """L as a function of θ: the weights, then the intercept that goes with centred features."""

    def __init__(self, X: np.ndarray, y: np.ndarray, l2: float) -> None:
        # Centring only moves the unpenalised intercept, and keeps the Hessian well conditioned.
        self.rows = np.ones((len(X), X.shape[1] + 1), order="F")
        for i in range(0, len(X), BLOCK):  # from the first row, so a constant column is exactly 0
            self.rows[i : i + BLOCK, :-1] = X[i : i + BLOCK] - X[0]
        shift = self.rows[:, :-1].mean(axis=0)
        self.rows[:, :-1] -= shift
        self.centre = X[0] + shift
        self.y = y
        self.penalty = np.append(np.full(X.shape[1], l2), 0.0)

    def value(self, theta: np.ndarray, d: np.ndarray) -> float:
        """L(θ), given d = rows @ θ."""
        softplus = np.maximum(d, 0) + np.log1p(np.exp(-np.abs(d)))  # cannot overflow
        return float(np.sum(softplus - self.y * d) + self.penalty @ theta**2 / 2)

    def gradient(self, theta: np.ndarray, d: np.ndarray) -> np.ndarray:
        return (expit(d) - self.y) @ self.rows + self.penalty * theta

    def hessian(self, d: np.ndarray) -> np.ndarray:
        p = expit(d)
        root, total = np.sqrt(p * (1 - p))[:, None], np.diag(self.penalty)
        for i in range(0, len(d), BLOCK):
            weighted = self.rows[i : i + BLOCK] * root[i : i + BLOCK]
            total += weighted.T @ weighted
        return total

    def coef_and_intercept(self, theta: np.ndarray) -> tuple[np.ndarray, float]:
        """w and b for the features as they were given."""
        return theta[:-1], float(theta[-1] - theta[:-1] @ self.centre)


def whitening(hessian: np.ndarray) -> np.ndarray:
    """W with WᵀHW = I. In the coordinates u of θ = θ₀ + W·u the loss is a round bowl.

    Flat directions, which duplicate columns give when l2 = 0, are left out.
    """
    scale = np.sqrt(np.diag(hessian))
    scale[scale == 0] = 1
    curvature, directions = np.linalg.eigh(hessian / np.outer(scale, scale))
    curved = curvature > 1e-12
    return directions[:, curved] / np.sqrt(curvature[curved]) / scale[:, None]


def newton(loss: LogisticLoss, *, tolerance: float = 1e-9) -> np.ndarray:
    """The θ that minimises the loss to within `tolerance`."""
    theta, d = np.zeros(loss.rows.shape[1]), np.zeros(len(loss.rows))
    value = loss.value(theta, d)
    for _ in range(100):
        W = whitening(loss.hessian(d))
        slope = loss.gradient(theta, d) @ W
        step, promised = -W @ slope, slope @ slope / 2
        if promised <= tolerance + 1e-14 * value:
            return theta + step
        change = loss.rows @ step
        for size in 0.5 ** np.arange(40):
            trial = loss.value(theta + size * step, d + size * change)
            if trial < value:
                break
        theta, d, value = theta + size * step, d + size * change, trial
    warnings.warn("Newton's method stopped short of the minimum.", ConvergenceWarning, stacklevel=2)
    return theta
