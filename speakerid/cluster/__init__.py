"""Working on a Dask cluster. Grouping voices is "clustering", and has nothing to do with this."""

from speakerid.cluster.client import Cluster

__all__ = ["Cluster"]
