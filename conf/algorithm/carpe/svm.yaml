title: SVM (CARPE grid)
estimator:
  _target_: sklearn.svm.SVC
  # A polynomial kernel with gamma 1000 would otherwise run for hours.
  max_iter: 20000
space:
  kernel: {choices: [linear, poly, rbf, sigmoid]}
  C: {choices: [0.01, 0.1, 1, 10]}
  degree: {choices: [1, 2, 3]}
  gamma: {choices: [1.0e-6, 0.032, 0.25, 1000]}
  coef0: {choices: [0, 0.4, 0.7, 1]}
  shrinking: {choices: [true, false]}
  tol: {choices: [1.0e-4, 1.0e-3, 1.0e-2]}
sampler: grid
seconds_per_fit: 0.05
