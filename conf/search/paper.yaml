outer_folds: 10
inner_folds: 5
repeats: 1
# null takes each algorithm's published budget and sampler
trials: null
sampler: null
published_spaces: true
