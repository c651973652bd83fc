"""The sections of a report. Each yields blocks, or nothing where it does not apply."""
