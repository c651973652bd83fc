title: AdaBoost
estimator:
  _target_: cbexp.algorithms.adaboost.AdaBoost
space:
  nu: {low: 0.1, high: 0.9}
seconds_per_fit: 0.004
paper:
  sampler: random
  trials: 200
