defaults:
  - base/variants@_here_
  - _self_

syndrome: DCM
files: cardiomyopathy_alternative/dcm/dcm
paper:
  pr_auc: 0.48
