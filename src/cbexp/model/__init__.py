"""The fitted chain: transformer, estimator, calibrator, thresholds."""
