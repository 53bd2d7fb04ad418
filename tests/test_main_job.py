from pathlib import Path

import pytest

from . import main_job


@pytest.mark.slow
def test_the_main_job_on_this_source_tree():
    assert ".py" in main_job.main(Path(__file__).parents[1] / "server")
