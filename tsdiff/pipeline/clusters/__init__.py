"""Where a sweep runs: this machine, an existing scheduler, or a cluster that tsdiff starts."""

from tsdiff.pipeline.clusters.connection import Cluster, expect
from tsdiff.pipeline.clusters.file import ClusterFile

__all__ = ["Cluster", "ClusterFile", "expect"]
