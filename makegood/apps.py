from django.apps import AppConfig


class MakegoodConfig(AppConfig):
    name = "makegood"

    def ready(self) -> None:
        # Every process queues tasks, so every process needs the configured Celery app.
        from makegood import celery  # noqa: F401
