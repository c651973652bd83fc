"""Numba code. Estimators import it only when they need it, so scoring a few rows never does."""
