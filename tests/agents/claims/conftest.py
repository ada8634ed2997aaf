"""Fixtures for the claim check's tests."""

import pytest

from agents.claims import classifier


@pytest.fixture(params=["with the model", "without it"])
def either_way(request):
    if request.param == "without it":
        request.getfixturevalue("no_embedding_model")


@pytest.fixture(scope="module", autouse=True)
def _model():
    classifier.prepare()
