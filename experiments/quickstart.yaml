# @package _global_
# A first comparison of three algorithms on both diseases, in about a minute.
defaults:
  - override /search: quick

data:
  fall_back: true

# These need the authors' largest files, which take most of a minute to read the first time.
evaluate:
  published: false

hydra:
  sweeper:
    params:
      grouping: cm,arrhythmia
      algorithm: adaboost,lightgbm,random_forest
