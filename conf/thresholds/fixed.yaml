low: 0.1
high: 0.9
