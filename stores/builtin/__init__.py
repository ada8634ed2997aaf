"""The built-in store: the whole truth in a sandbox, and a copy of the orders otherwise."""
