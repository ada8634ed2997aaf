"""The pages for staff and admins, a module for each."""
