"""A tenant's own HTTP endpoints, which their agents use as tools."""
