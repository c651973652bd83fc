title: CART
estimator:
  _target_: cbexp.algorithms.cart.Cart
space:
  min_leaf: {low: 3, high: 40, log: true}
  split_cost: {low: 0.001, high: 0.05, log: true}
seconds_per_fit: 0.0005
paper:
  sampler: grid
  trials: 1
  space:
    split_cost: {choices: [0.01]}
