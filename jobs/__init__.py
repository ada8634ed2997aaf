"""Work done later or elsewhere. PostgreSQL holds it; the broker only wakes a worker."""
