"""Studies from file to file: one, or a cohort with its summary."""
