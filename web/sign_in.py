"""django-allauth, for members who have been added to a tenant."""

from allauth.account import urls
from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest

# Changing one's address is left out: tenants give roles by address, and nothing verifies a new one.
OFFERED = (
    "account_login",
    "account_logout",
    "account_inactive",
    "account_signup",
    "account_change_password",
    "account_set_password",
    "account_reset_password",
)

urlpatterns = [pattern for pattern in urls.urlpatterns if pattern.name.startswith(OFFERED)]


class Adapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False
