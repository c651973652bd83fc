defaults:
  - base/variants@_here_
  - _self_

panel: arrhythmia
paper:
  pr_auc: 0.96
