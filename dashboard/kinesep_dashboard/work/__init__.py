"""The work as one immutable value, and the functions that give the next from the last."""
