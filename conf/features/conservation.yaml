groups: [conservation, alignment]
