# Not in the paper: extremely randomised trees on every lead's median beats.
title: Median beats with trees
estimator:
  _target_: cbexp.algorithms.random_forest.RandomForest
  n_estimators: 300
  extra_trees: true
  bootstrap: false
  subsample: 1.0
transformer:
  view: median_beat
space:
  max_features: {choices: [0.1, 0.3]}
  min_leaf: {choices: [2, 6]}
sampler: grid
seconds_per_fit: 1.0
