import pytest

from gazeward_agent.model import load_model
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_agent.verifier import Expected, Verifier
from support.gaze import OWNER, gaze


@pytest.fixture(scope="session")
def model():
    return load_model()


@pytest.fixture(scope="session")
def scorer(model):
    return Scorer(model, CoreSettings())


@pytest.fixture(scope="session")
def enrolled():
    return gaze(OWNER, 60, take=0)


@pytest.fixture(scope="session")
def profile(scorer, enrolled):
    return scorer.profile([enrolled])


@pytest.fixture(scope="session")
def verifier(scorer, profile, enrolled):
    return lambda tries=None: Verifier(scorer, Expected.of({"ada": profile}, [enrolled], tries))
