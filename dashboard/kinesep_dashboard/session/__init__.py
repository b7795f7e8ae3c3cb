"""One visitor: the steps of their work, and what is being computed for it."""
