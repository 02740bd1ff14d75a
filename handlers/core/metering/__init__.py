"""What each user may use, and how much is left."""
