defaults:
  - base/variants@_here_
  - _self_

genes: [MYBPC3]
syndrome: HCM
files: cardiomyopathy_alternative/mybpc3_hcm/mybpc3
training_file_has_holdout: true
paper:
  rows: 35
  pr_auc: 0.76
  note: The paper trained on its 35 hold-out rows, with misaligned scaling. We leave them out.
