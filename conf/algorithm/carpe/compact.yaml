# Not in the paper: the same tasks and search, with a network that fits in seconds on one core.
title: Compact network
estimator:
  _target_: cbexp.studies.stress_test.network.classifier.NetworkClassifier
  architecture: compact
  epochs: 10
  batch_size: 32
  sequences_per_epoch: 2
  weight_decay: 0.05
  one_cycle: true
  patience: null
  augment: true
transformer:
  view: sequences
space:
  transformer.lead: {choices: "${grouping.leads}"}
  transformer.preprocessing: {choices: [raw, paper]}
  learning_rate: {choices: [0.02]}
second_stage:
  keep: transformer.lead
  leaders: 1
  scale: learning_rate
  factors: [0.5, 1, 2]
  space:
    rest_weight: {choices: [0, 0.25, 0.5, 0.75, 1]}
    stress_weight: {choices: [0, 0.25, 0.5, 0.75, 1]}
    type_weight: {choices: [0, 0.25, 0.5, 0.75, 1]}
  trials: 8
sampler: grid
seconds_per_fit: 12
