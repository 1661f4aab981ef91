"""Language models: local, or behind an OpenAI-compatible endpoint."""
