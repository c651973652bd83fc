outer_folds: 5
inner_folds: 3
repeats: 1
trials: 8
sampler: tpe
published_spaces: false
