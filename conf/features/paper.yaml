groups: [substitution, conservation, constraint, unsupervised, supervised, alignment]
