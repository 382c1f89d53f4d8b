import signal
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# Ubuntu 22.04's pytest has no `pythonpath` setting.
sys.path[:0] = map(str, Path(__file__).resolve().parents[:2])

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")
# A shell's background job ignores SIGINT, and the programs that we interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared_data():
    """The public recordings, which are kept beside the checkout and not in it."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public recordings are not in ../shared/data")
    return folder
