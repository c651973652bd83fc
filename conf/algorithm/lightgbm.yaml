# Not in the paper, so search=paper uses this space too.
title: LightGBM
estimator:
  _target_: cbexp.algorithms.lightgbm.LightGBM
  max_bin: 63
  subsample_freq: 1
space:
  n_estimators: {low: 30, high: 150, step: 10}
  learning_rate: {low: 0.03, high: 0.15, log: true}
  num_leaves: {low: 4, high: 24, log: true}
  min_child_samples: {low: 5, high: 30, log: true}
  subsample: {low: 0.5, high: 1.0}
  colsample_bytree: {low: 0.1, high: 0.4}
path: n_estimators
pruner:
  _target_: cbexp.training.pruning.KeepLeaders
seconds_per_fit: 0.028
