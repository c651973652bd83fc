title: Random forest (CARPE grid)
estimator:
  _target_: sklearn.ensemble.RandomForestClassifier
space:
  n_estimators: {choices: [25, 50, 100]}
  max_features: {choices: [2, 5, 8]}
  max_depth: {choices: [null, 5, 10]}
  min_impurity_decrease: {choices: [1.0e-5, 1.0e-4, 1.0e-3]}
sampler: grid
seconds_per_fit: 0.3
