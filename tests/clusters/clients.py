"""A client of the cluster that a command's options would choose."""

from contextlib import contextmanager

from tsdiff.pipeline.clusters import Cluster, ClusterFile


@contextmanager
def connect(**options):
    with Cluster(ClusterFile.choose(**options)) as cluster, cluster.connected() as client:
        yield client
