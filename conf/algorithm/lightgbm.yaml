# Not in the paper, so search=paper uses this space too.
title: LightGBM
estimator:
  _target_: cbexp.algorithms.lightgbm.LightGBM
  max_bin: 63
  subsample_freq: 1
space:
  n_estimators: {low: 20, high: 200, step: 20}
  learning_rate: {low: 0.02, high: 0.2, log: true}
  num_leaves: {low: 4, high: 32, log: true}
  min_child_samples: {low: 5, high: 30, log: true}
  subsample: {low: 0.5, high: 1.0}
  colsample_bytree: {low: 0.1, high: 0.5}
path: n_estimators
seconds_per_fit: 0.025
