"""Signing up, signing in and joining a shop, on django-allauth."""
