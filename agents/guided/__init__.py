"""Guided mode: a menu in the shape of a pydantic-ai model, for when there is no language model."""
