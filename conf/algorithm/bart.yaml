title: BART
estimator:
  _target_: cbexp.algorithms.bart.Bart
needs: [stochtree]
space:
  k: {choices: [1.0, 2.0, 3.0]}
max_trials: 4
max_rows: 20000
seconds_per_fit: 0.1
paper:
  sampler: random
  trials: 50
  estimator: {burn_in: 250, n_draws: 100, thinning: 10}
  space:
    n_trees: {low: 50, high: 2500, step: 50}
  seconds_per_fit: 12
