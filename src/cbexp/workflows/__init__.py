"""What users ask for, end to end. These functions are also the Python API."""
