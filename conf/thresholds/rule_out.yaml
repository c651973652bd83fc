# The guidelines' bounds: imaging adds little below a risk of 15% or above one of 85%.
low: 0.15
high: 0.85
