title: KNN
estimator:
  _target_: cbexp.algorithms.knn.NearestNeighbours
space:
  k: {low: 1, high: 100}
max_rows: 20000
seconds_per_fit: 0.0002
paper:
  sampler: random
  trials: 100
  path: k
