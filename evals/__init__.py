"""Proof before release. What a tenant publishes, or makes automatic, goes through here."""
