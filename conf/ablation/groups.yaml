# @package _global_
# Drop each feature group, and use each alone.
defaults:
  - base/paired
  - _self_

ablation:
  over: groups
  only: null  # a list, to vary only some
  alone: true
  permutations: 5  # for the importance of features in the full model
