import pytest

from armlet.skills.learned import shipped_weights
from armlet.weights import load_weights


@pytest.fixture(scope="session")
def shipped():
    return load_weights(shipped_weights())
