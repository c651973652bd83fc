"""Estimators that no library has, and fast paths for those that one does."""
