# @package _global_
# A first comparison of three algorithms on both diseases, in about a minute.
defaults:
  - override /search: quick

data:
  fall_back: true

# These need the authors' largest files, which a first comparison can do without.
evaluate:
  published: false

hydra:
  sweeper:
    params:
      grouping: cm,arrhythmia
      algorithm: adaboost,lightgbm,random_forest
