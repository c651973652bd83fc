# @package _global_
# The network, the forest and the cardiologist combined. The run reports each part beside the whole.
defaults:
  - override /grouping: stress_test
  - override /algorithm: carpe/collaborative
  - override /calibration: none # its last stage is a logistic regression already
  - override /thresholds: rule_out

search:
  pruner: none # the paper ran every trial to its end
  outer_folds: 5
