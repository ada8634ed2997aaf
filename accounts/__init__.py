"""Who is acting: tenants, their members and their keys."""
