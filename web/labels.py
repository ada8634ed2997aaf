"""Sends a return label's file."""

from django.http import HttpResponse

from approvals import return_labels
from approvals.models import Action
from web import downloads


def download(action: Action) -> HttpResponse:
    return downloads.untrusted_file(return_labels.read(action), action.label_name)
