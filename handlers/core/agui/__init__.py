"""AG-UI 1.0 in the terms of a session: what a run asks (`reading`), and its events (`writing`)."""
