"""A turn: admitted (`admission`), run (`agent`) and stored (`records`)."""
