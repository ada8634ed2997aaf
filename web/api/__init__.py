"""The public HTTP API, for a tenant's own programs."""
