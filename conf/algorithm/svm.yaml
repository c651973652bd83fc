title: SVM-RBF
estimator:
  _target_: cbexp.algorithms.svm.Svm
space:
  C: {low: 0.1, high: 30.0, log: true}
  gamma: {low: 0.05, high: 2.0, log: true}
max_rows: 5000
seconds_per_fit: 0.003
paper:
  sampler: grid
  trials: 441
  estimator: {per_feature: false}
  space:
    C:
      choices: &powers_of_two
        [0.0009765625, 0.001953125, 0.00390625, 0.0078125, 0.015625, 0.03125, 0.0625, 0.125, 0.25,
         0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0, 512.0, 1024.0]
    gamma:
      choices: *powers_of_two
