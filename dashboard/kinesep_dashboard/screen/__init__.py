"""What a session looks like, as a tree of plain values. Nothing here keeps any state."""
