# 9.6 million parameters: it needs a GPU.
title: Residual network
estimator:
  _target_: cbexp.studies.stress_test.network.classifier.NetworkClassifier
  architecture: published
transformer:
  view: sequences
  scale_clinical: false # as in the released code
space:
  transformer.lead: {choices: "${grouping.leads}"}
  transformer.preprocessing: {choices: [raw, bandpass+baseline, paper]}
  learning_rate: {choices: [1.0e-4, 5.0e-4, 1.0e-3]}
second_stage:
  keep: transformer.lead
  leaders: 3
  scale: learning_rate
  factors: [0.5, 1, 2]
  space:
    rest_weight: {choices: [0, 0.25, 0.5, 0.75, 1]}
    stress_weight: {choices: [0, 0.25, 0.5, 0.75, 1]}
    type_weight: {choices: [0, 0.25, 0.5, 0.75, 1]}
sampler: grid
seconds_per_fit: 1.0e+6
