"""A tracer study reduced to blocks with even noise, and to the curves that stand above it."""
