defaults:
  - base/variants@_here_
  - _self_

syndrome: DCM
files: cardiomyopathy_alternative/dcm/dcm
paper:
  rows: 154
  pr_auc: 0.48
