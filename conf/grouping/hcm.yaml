defaults:
  - base/variants@_here_
  - _self_

syndrome: HCM
files: cardiomyopathy_alternative/hcm/hcm
paper:
  rows: 170
  pr_auc: 0.79
  note: The paper used a 348/173 split that is not the one it distributes.
