defaults:
  - base/variants@_here_
  - _self_

genes: [MYH7]
syndrome: DCM
files: cardiomyopathy_alternative/myh7_dcm/myh7_dcm
paper:
  rows: 75
  pr_auc: 0.35
  note: Nine positives decide this figure, and the authors' saved model gives 0.25.
