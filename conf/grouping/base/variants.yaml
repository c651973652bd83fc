study: variants
panel: cm       # cm or arrhythmia
genes: null     # a list of the panel's genes; null keeps them all
syndrome: null  # HCM or DCM; the other syndrome's variants then count as negative
files: null     # the authors' own split; null narrows the panel's split by genes and syndrome
pooled: false   # true fits on the whole panel's labels, and still tests on this grouping's
training_file_has_holdout: false
paper: null     # the published hold-out figure, shown beside ours

selection:
  beat: [MCAP, REVEL]
  maximise: mcc
