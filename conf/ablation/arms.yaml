# @package _global_
# Compare with arms of your own: for each name, the settings that differ.
defaults:
  - base/paired
  - _self_

ablation:
  over: arms
  arms: {}
