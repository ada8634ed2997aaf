"""Files of orders for the built-in store: a shop file, or Shopify's orders export."""
