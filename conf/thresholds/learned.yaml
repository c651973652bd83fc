# The widest bands that meet these demands on the training fold's own out-of-fold scores.
precision: 0.9    # share of the calls in each band that must be right
max_missed: 0.03  # share of all positives that the low band may hold
