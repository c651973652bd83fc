"""What scores mean for patients and cohorts."""
