import os

import pytest


def need(present, reason):
    """Skip on a laptop that lacks a server or an extra. CI installs them all, so there it is a failure."""
    if present:
        return
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)
