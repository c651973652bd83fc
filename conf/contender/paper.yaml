# @package _global_
# The published model. A contender sets an algorithm and its features as one choice of a sweep.
defaults:
  - override /algorithm: adaboost
  - override /features: paper
