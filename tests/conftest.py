import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real speech, which is not part of the project."""
    folder = os.environ.get("SPEAKERID_TEST_DATA")
    if not folder:
        pytest.skip("needs real speech: set SPEAKERID_TEST_DATA")
    return Path(folder).resolve()
