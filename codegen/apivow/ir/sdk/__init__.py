"""What every SDK of a major offers, whatever its language."""
