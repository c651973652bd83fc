"""The features of a variant."""
