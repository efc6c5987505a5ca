import pytest

from support.peers import free_endpoint


@pytest.fixture(params=["ipc", "tcp"])
def endpoint(request):
    return free_endpoint() if request.param == "tcp" else None
