"""The merchant's own Stripe account, which pays the built-in store's refunds."""
