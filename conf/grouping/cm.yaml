defaults:
  - base/variants@_here_
  - _self_

paper:
  rows: 218
  pr_auc: 0.91
