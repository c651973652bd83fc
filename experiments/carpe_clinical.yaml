# @package _global_
# CARPE's four grids on the clinical variables, beside the guideline scores.
defaults:
  - override /grouping: stress_test
  - override /calibration: sigmoid
  - override /thresholds: rule_out

grouping:
  screen_simulated: false # no algorithm here reads them

search:
  pruner: none # the paper ran every trial to its end
  outer_folds: 5
  inner_folds: 3

hydra:
  sweeper:
    params:
      algorithm: carpe/svm,carpe/logistic,carpe/tree,carpe/forest
