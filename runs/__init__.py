"""The runtime and its records."""
