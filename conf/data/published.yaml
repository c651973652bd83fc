simulated: false
# Use simulated data, and say so, when the real data cannot be had.
fall_back: false
