import dask
import pytest

from tests.pipeline.sweeps import SMALL, Recorder
from tsdiff.pipeline.clusters import Cluster, ClusterFile
from tsdiff.pipeline.course import Course
from tsdiff.pipeline.errors import SweepError
from tsdiff.pipeline.run import Run


def test_a_run_that_is_stopped_while_its_cluster_starts_writes_nothing(tmp_path):
    with Cluster(ClusterFile(workers=1)) as cluster:
        course = Course(Run(SMALL, tmp_path), cluster, Recorder(), dashboard=False)
        course.stop.set()
        course.start()
        with pytest.raises(SweepError, match="cancelled"):
            course.outcome.result()
    assert not any(tmp_path.iterdir())


def test_a_dashboard_link_that_cannot_be_filled_in_does_no_harm(tmp_path):
    with (
        dask.config.set({"distributed.dashboard.link": "{NOT_SET_ANYWHERE}/{port}"}),
        Cluster(ClusterFile(workers=1)) as cluster,
        Course(Run(SMALL, tmp_path), cluster, Recorder(), dashboard=True) as course,
    ):
        course.start()
        assert (course.outcome.result().status == "done").all()
        assert not course.dashboard
