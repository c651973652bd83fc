given: true
# A table of id and fold; null takes the dataset's own fold column.
path: null
