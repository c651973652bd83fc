"""Folds, tuning, nested cross-validation, selection and scheduling."""
