"""What happens in the app: how its events are taken in, and what the model reads of them."""
