# @package _global_
# What every ablation shares. It guides choices, so it leaves the hold-out alone.
search:
  repeats: 3
evaluate:
  holdout: false
