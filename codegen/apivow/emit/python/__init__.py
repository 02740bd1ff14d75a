"""What every Python target shares: names, literals, annotations, models and formatting."""
