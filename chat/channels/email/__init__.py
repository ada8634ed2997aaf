"""The email channel: customers write from their own mailbox, and replies go back threaded."""
