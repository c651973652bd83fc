defaults:
  - base/variants@_here_
  - _self_

paper:
  pr_auc: 0.91
