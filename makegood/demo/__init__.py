"""Two sample shops, with storefronts and logins that exist only under `up --demo`."""
