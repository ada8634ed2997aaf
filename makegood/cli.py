import sys
from importlib.metadata import version

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line


def main() -> None:
    if sys.argv[1:] == ["--version"]:
        print(f"Makegood {version('makegood')}")
        return
    try:
        execute_from_command_line(["makegood", *sys.argv[1:]])
    except ImproperlyConfigured as error:
        sys.exit(str(error))
