"""What a shop has written for its customers, and finding the passage that answers a question."""
