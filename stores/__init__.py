"""The merchant's systems: orders, payments and the refunds made on them."""
