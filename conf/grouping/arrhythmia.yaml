defaults:
  - base/variants@_here_
  - _self_

panel: arrhythmia
paper:
  rows: 154
  pr_auc: 0.96
