"""Proof before release. Nothing is published, and no authority widens, except through here."""
