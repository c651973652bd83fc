# @package _global_
# Drop each single feature.
defaults:
  - base/paired
  - _self_

ablation:
  over: features
  only: null  # a list, to vary only some
  alone: false
  permutations: 5
