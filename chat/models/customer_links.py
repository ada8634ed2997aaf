from django.db import models

from accounts.models import Member, TenantModel
from chat.models.conversations import Conversation
from chat.models.customers import Customer


class CustomerLink(TenantModel):
    """Who staff think that a visitor is. See `chat.customer_links`."""

    conversation = models.OneToOneField(Conversation, models.CASCADE, related_name="+")
    customer = models.ForeignKey(Customer, models.PROTECT, related_name="+")
    by = models.ForeignKey(Member, models.PROTECT, related_name="+", db_index=False)
