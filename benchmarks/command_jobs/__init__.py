"""The jobs that `commands.py` times. Each is built afresh, by its name and a size of 1 or 10."""
