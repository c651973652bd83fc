# @package _global_
# Leave each gene, or each level of another confounder, out of training.
defaults:
  - base/paired
  - _self_

ablation:
  over: levels
  only: null  # a list, to vary only some
