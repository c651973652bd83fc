defaults:
  - base/variants@_here_
  - _self_

genes: [MYH7]
syndrome: HCM
files: cardiomyopathy_alternative/myh7_hcm/myh7_hcm
paper:
  rows: 75
  pr_auc: 0.87
