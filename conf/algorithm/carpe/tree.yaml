title: Decision tree (CARPE grid)
estimator:
  _target_: sklearn.tree.DecisionTreeClassifier
space:
  splitter: {choices: [best, random]}
  criterion: {choices: [gini, entropy]}
  max_depth: {choices: [2, 5, 10, 20, 50, null]}
  min_samples_split: {choices: [2, 5, 10, 15]} # the published 1 grows the same trees as 2
sampler: grid
seconds_per_fit: 0.01
