# null uses every core
workers: null
