"""A tenant's secrets, encrypted with the operator's key."""

from cryptography.fernet import Fernet
from django.conf import settings

from accounts.models import Secret

IDENTITY = "identity"


def put(name: str, value: str) -> None:
    ciphertext = Fernet(settings.ENCRYPTION_KEY).encrypt(value.encode()).decode()
    Secret.objects.update_or_create(name=name, defaults={"ciphertext": ciphertext})


def get(name: str) -> str:
    return Fernet(settings.ENCRYPTION_KEY).decrypt(Secret.find(name=name).ciphertext).decode()


def has(name: str) -> bool:
    return Secret.objects.filter(name=name).exists()


def forget(name: str) -> None:
    Secret.objects.filter(name=name).delete()
