import pytest

from ..real.conftest import Setup, create, daemon, daemons_by_driver, repository

__all__ = ["create", "daemon", "daemons_by_driver", "repository"]


@pytest.fixture(params=["jail"])
def setup(request):
    return Setup(request, request.param)
