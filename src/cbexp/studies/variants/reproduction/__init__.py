"""The figures of Zhang et al. 2021, recomputed and set beside the printed ones."""
