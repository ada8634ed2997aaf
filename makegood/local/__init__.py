"""Running the whole product on one machine, with nothing installed beforehand."""

from django.core.management import CommandError


class CannotStart(CommandError):
    pass
