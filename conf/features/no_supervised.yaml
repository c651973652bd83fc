# Leaves out the scores that were themselves trained on labelled variants.
groups: [substitution, conservation, constraint, unsupervised, alignment]
