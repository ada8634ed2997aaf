"""The harness: what an agent is for, what it sees, and what it may request."""
