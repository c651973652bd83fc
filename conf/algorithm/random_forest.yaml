title: Random forest
estimator:
  _target_: cbexp.algorithms.random_forest.RandomForest
  n_estimators: 300
space:
  max_features: {choices: [0.05, 0.1, 0.2, 0.35]}
  min_leaf: {choices: [1, 3, 8]}
seconds_per_fit: 0.007
paper:
  sampler: random
  trials: 500
  space:
    max_features: {low: 5, high: 50}
    bootstrap: {choices: [true, false]}
    n_estimators: {low: 250, high: 2500}
  path: n_estimators
  seconds_per_fit: 0.03
