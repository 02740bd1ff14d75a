"""What users have to do with one another: friendships and messages."""
