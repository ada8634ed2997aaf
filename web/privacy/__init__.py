"""Exports, erasures and deletion. They sit at the top because each reaches into every package."""
