# Not in the paper: extremely randomised trees on every lead's median beats.
title: Median beats with trees
estimator:
  _target_: cbexp.algorithms.random_forest.RandomForest
  n_estimators: 300
  extra_trees: true
  bootstrap: false
  subsample: 1.0
  max_features: 0.1
transformer:
  view: median_beat
space:
  transformer.preprocessing: {choices: [raw, paper]}
  min_leaf: {choices: [2, 6]}
sampler: grid
seconds_per_fit: 1.0
