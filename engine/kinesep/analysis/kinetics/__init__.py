"""Kinetic models, and the numbers that PET, DCE and liver studies end in."""
