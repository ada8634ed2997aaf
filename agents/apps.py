from django.apps import AppConfig
from django.db.models.signals import post_migrate


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from agents.knowledge import vectors

        post_migrate.connect(vectors.add_column, sender=self)
