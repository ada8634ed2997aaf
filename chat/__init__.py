"""Customers and their conversations."""
