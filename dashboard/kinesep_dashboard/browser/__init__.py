"""The page in the browser, and the messages that pass between it and a session."""
