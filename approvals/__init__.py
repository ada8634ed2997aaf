"""Authority: what may happen, and what did."""
