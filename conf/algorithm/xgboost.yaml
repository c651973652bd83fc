title: XGBoost
estimator:
  _target_: cbexp.algorithms.xgboost.XGBoost
  max_bin: 64
space:
  n_estimators: {low: 30, high: 150, step: 10}
  learning_rate: {low: 0.03, high: 0.15, log: true}
  max_depth: {low: 2, high: 6}
  min_child_weight: {low: 0.5, high: 5.0, log: true}
  subsample: {low: 0.5, high: 1.0}
  colsample_bytree: {low: 0.1, high: 0.4}
path: n_estimators
pruner:
  _target_: cbexp.training.pruning.KeepLeaders
seconds_per_fit: 0.028
paper:
  sampler: random
  trials: 200
  estimator: {n_estimators: 10, max_depth: 6, max_bin: 256}
  space:
    learning_rate: {low: 0.2, high: 0.8}
  path: null
  seconds_per_fit: 0.012
