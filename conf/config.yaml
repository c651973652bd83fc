defaults:
  - _self_
  - grouping: cm
  - algorithm: adaboost
  - features: paper
  - search: standard
  - split: stratified
  - calibration: none
  - thresholds: fixed
  - data: published
  - compute: local
  - experiment: null

seed: 0

evaluate:
  # false leaves the hold-out and the external sets unscored
  holdout: true

# What an ablation varies. The test rows stay the same.
training:
  drop: []        # feature groups or features to leave out
  keep: null      # feature groups or features to use alone
  fraction: 1.0   # share of the training rows to fit on
  leave_out: null # a level of the confounder, such as a gene, not to fit on
