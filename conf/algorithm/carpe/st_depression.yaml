title: ST depression
estimator:
  _target_: cbexp.studies.stress_test.baseline.StDepressionClassifier
transformer:
  view: st_change
space:
  transformer.lead: {choices: "${grouping.leads}"}
  phase: {choices: [stress, recovery]}
  aggregation: {choices: [mean, median, min, max]}
  pr_ms: {choices: [20, 40, 100]}
sampler: grid
seconds_per_fit: 0.02
