# The paper's features for its own genes. For your own table, every usable column that it has.
defaults:
  - paper
