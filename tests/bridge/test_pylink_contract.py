"""The bridge uses only what the fake has, and the fake has only what SR Research's pylink has."""

import importlib.metadata

import pytest

pytestmark = pytest.mark.full


@pytest.fixture(autouse=True)
def _installed():
    if not any(importlib.metadata.distributions(name="sr-research-pylink")):
        pytest.skip("needs the eyelink extra")


def test_names_constants_and_signatures_are_the_real_ones(isolated):
    assert "the contract holds" in isolated("pylink_probe", "contract")


def test_taken_ports_are_recognised(isolated):
    assert "4000 to 4010 are in use" in isolated("pylink_probe", "ports")
