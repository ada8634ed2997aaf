"""Every page, route and socket, grouped by audience. It has no tables."""
