"""Experiment-tracked research on disease-specific cardiac prediction."""
