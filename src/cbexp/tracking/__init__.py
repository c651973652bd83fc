"""The MLflow store, its runs and its model registry."""
