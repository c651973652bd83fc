title: GBM
estimator:
  _target_: cbexp.algorithms.gbm.GradientBoosting
  max_features: 0.15
space:
  n_estimators: {low: 100, high: 400, step: 25}
  learning_rate: {low: 0.01, high: 0.08, log: true}
  max_depth: {low: 2, high: 5}
  min_leaf: {low: 3, high: 20, log: true}
path: n_estimators
seconds_per_fit: 0.009
paper:
  sampler: random
  trials: 200
  estimator: {max_features: 1.0}
  space:
    n_estimators: {low: 200, high: 2500}
    learning_rate: {low: 0.01, high: 0.9}
  seconds_per_fit: 0.035
