# @package _global_
# The most accurate model that cbexp has for variants.
defaults:
  - override /algorithm: ensemble
  - override /features: extended
