title: Logistic regression (CARPE grid)
estimator:
  _target_: sklearn.linear_model.LogisticRegression
  solver: saga
  max_iter: 1000
space:
  l1_ratio: {choices: [0, 0.5, 1]} # L2, elastic net, L1
  C: {choices: [0.01, 0.1, 1, 5, 10, 1.0e+6]} # the last stands for no penalty
  tol: {choices: [1.0e-4, 1.0e-3, 1.0e-2]}
  class_weight: {choices: [balanced, null]}
  fit_intercept: {choices: [true, false]}
sampler: grid
seconds_per_fit: 0.02
