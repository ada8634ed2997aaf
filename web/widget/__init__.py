"""The customer's side: the loader, the frame, and the routes and socket behind it."""
