simulated: true
seed: 0
# The number of rows, as a multiple of the study's usual size.
scale: 1.0
# The feature groups that differ between the classes.
signal: [conservation, supervised, alignment]
