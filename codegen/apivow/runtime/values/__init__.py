"""JSON, the schemas that judge it, and the models that it becomes."""
