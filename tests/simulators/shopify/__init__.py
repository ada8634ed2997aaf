"""Shopify's Admin API: queries run against its real schema, with tokens, scopes and throttling."""
