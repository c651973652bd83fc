groups: [alignment]
