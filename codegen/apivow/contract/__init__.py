"""What a spec promises, in no particular language. Loaded once; compared and emitted from here."""
