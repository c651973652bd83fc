"""Where labelled variants and their features come from."""
