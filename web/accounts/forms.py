from typing import Any

from allauth.core import context
from django import forms
from django.http import HttpRequest

from accounts.models import User


class ShopName(forms.CharField):
    def __init__(self) -> None:
        super().__init__(label="Your shop's name", max_length=100)


class SignUp(forms.Form):
    """allauth adds the address and the password. Someone who is invited opens no shop."""

    name = forms.CharField(
        label="Your name", max_length=150, widget=forms.TextInput({"autocomplete": "name"})
    )
    shop = ShopName()
    field_order = ("name", "shop", "email", "password1")

    def __init__(self, *given: Any, **options: Any) -> None:
        from web.accounts import joining  # allauth imports this module while it is itself loading.

        super().__init__(*given, **options)
        if invitation := joining.invitation_of(context.request):
            del self.fields["shop"]
            self.initial["email"] = invitation.email

    def signup(self, _request: HttpRequest, user: User) -> None:
        user.name = " ".join(self.cleaned_data["name"].split())
        user.shop_to_open = self.cleaned_data.get("shop", "")
        user.save(update_fields=["name", "shop_to_open"])


class NewShop(forms.Form):
    shop = ShopName()
