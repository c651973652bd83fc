# @package _global_
# Train on a share of the rows.
defaults:
  - base/paired
  - _self_

ablation:
  over: fractions
  fractions: [0.2, 0.4, 0.6, 0.8]
