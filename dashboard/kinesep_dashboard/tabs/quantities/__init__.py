"""The Quantities tab: from a fit to the numbers that people report."""
