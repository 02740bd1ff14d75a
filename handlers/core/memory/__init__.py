"""What outlasts a session: facts, documents and notes on visitors, and how they are found."""
