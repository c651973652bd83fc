outer_folds: 10
inner_folds: 5
repeats: 1
trials: 30
sampler: tpe
published_spaces: false
