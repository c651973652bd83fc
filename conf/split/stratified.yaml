group: null
