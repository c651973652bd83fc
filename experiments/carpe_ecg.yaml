# @package _global_
# The ECG models. With a GPU, add the published network: algorithm=carpe/network.
defaults:
  - override /grouping: stress_test
  - override /search: paper
  - override /calibration: sigmoid
  - override /thresholds: rule_out

search:
  pruner: none # the paper ran every trial to its end
  outer_folds: 5
  inner_folds: 2

hydra:
  sweeper:
    params:
      algorithm: carpe/st_depression,carpe/median_beat,carpe/compact
