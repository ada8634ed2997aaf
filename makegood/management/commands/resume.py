from makegood.management.commands import pause


class Command(pause.Command):
    help = "Lift a pause. The refunds that it held are checked again, and paid."
    paused = False
