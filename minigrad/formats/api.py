"""The names that this package adds to the top of `tf`."""

from minigrad.formats import graph_util
from minigrad.formats.importing import import_graph_def
from minigrad.formats.messages import (
    AttrValue,
    Event,
    GraphDef,
    HistogramProto,
    MetaGraphDef,
    NameAttrList,
    NodeDef,
    Summary,
)
from minigrad.formats.tensors import make_ndarray

__all__ = [
    "AttrValue",
    "Event",
    "GraphDef",
    "HistogramProto",
    "MetaGraphDef",
    "NameAttrList",
    "NodeDef",
    "Summary",
    "graph_util",
    "import_graph_def",
    "make_ndarray",
]
