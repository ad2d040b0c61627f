"""minigrad: TensorFlow 1's machine, in Python on NumPy.

    import minigrad as tf

This file only gathers the public names. docs/architecture.md gives the order to read the rest in.
"""

import sys as _sys
import typing as _typing

from minigrad import compat as compat
from minigrad import nn as nn
from minigrad import summary as summary
from minigrad import train as train
from minigrad.autodiff.backward import UnconnectedGradients as UnconnectedGradients
from minigrad.autodiff.gradients import *
from minigrad.checks.gradient_check import *
from minigrad.control.cond import *
from minigrad.control.debugging import *
from minigrad.control.debugging import print_
from minigrad.control.python_ops import *
from minigrad.core import dtypes as dtypes
from minigrad.core import errors as errors
from minigrad.core import nest as nest
from minigrad.core.apply import convert_to_tensor as convert_to_tensor
from minigrad.core.context import *
from minigrad.core.dtypes import *
from minigrad.core.errors import OpError as OpError
from minigrad.core.graph import Graph as Graph
from minigrad.core.indexed_slices import IndexedSlices as IndexedSlices
from minigrad.core.registry import Spec as Spec
from minigrad.core.shapes import Dimension as Dimension
from minigrad.core.shapes import TensorShape as TensorShape
from minigrad.core.tensor import Operation as Operation
from minigrad.core.tensor import Tensor as Tensor
from minigrad.eager.custom_gradient import custom_gradient as custom_gradient
from minigrad.eager.function import *
from minigrad.eager.mode import *
from minigrad.eager.tape import GradientTape as GradientTape
from minigrad.formats.api import *
from minigrad.ops.activations import log_sigmoid as log_sigmoid
from minigrad.ops.activations import sigmoid as sigmoid
from minigrad.ops.activations import tanh as tanh
from minigrad.ops.arithmetic import *
from minigrad.ops.arithmetic import pow_
from minigrad.ops.broadcasting import *
from minigrad.ops.comparisons import *
from minigrad.ops.constants import *
from minigrad.ops.constants import range_
from minigrad.ops.contraction import *
from minigrad.ops.diagonals import *
from minigrad.ops.elementary import *
from minigrad.ops.elementary import abs_, round_
from minigrad.ops.gathering import *
from minigrad.ops.joining import *
from minigrad.ops.linalg import *
from minigrad.ops.matmul import *
from minigrad.ops.random import *
from minigrad.ops.reductions import *
from minigrad.ops.repeating import *
from minigrad.ops.scattering import *
from minigrad.ops.searching import *
from minigrad.ops.segments import *
from minigrad.ops.shaping import *
from minigrad.ops.slicing import *
from minigrad.ops.slicing import slice_
from minigrad.ops.state import *
from minigrad.ops.state import tuple_
from minigrad.ops.statistics import *
from minigrad.runtime.session import InteractiveSession as InteractiveSession
from minigrad.runtime.session import Session as Session
from minigrad.train.clipping import *
from minigrad.variables.collections import *
from minigrad.variables.initializers import *
from minigrad.variables.scopes import *
from minigrad.variables.templates import make_template as make_template
from minigrad.variables.variable import Variable as Variable

__version__ = "0.1.0"

# TensorFlow gives these the names of Python's builtins, which their own modules still need.
abs, pow, print, range, round, slice, tuple = abs_, pow_, print_, range_, round_, slice_, tuple_
del abs_, pow_, print_, range_, round_, slice_, tuple_
bool = dtypes.bool_
newaxis = None

# These load on first use, which keeps `import minigrad` quick.
if _typing.TYPE_CHECKING:
    from minigrad import explain as explain
    from minigrad import layers as layers
    from minigrad.compat import app as app
    from minigrad.compat import flags as flags
    from minigrad.compat import gfile as gfile
    from minigrad.compat import logging as logging
    from minigrad.compat.alias import alias_as_tensorflow as alias_as_tensorflow
    from minigrad.compat.config import *
    from minigrad.compat.namespaces import initializers as initializers
    from minigrad.compat.namespaces import linalg as linalg
    from minigrad.compat.namespaces import math as math
    from minigrad.compat.namespaces import random as random
    from minigrad.compat.shorthands import *
    from minigrad.formats import graph_util as graph_util
    from minigrad.nn import losses as losses
    from minigrad.nn import metrics as metrics

    def __getattr__(name: str) -> _typing.Any:
        """An old spelling, such as `tf.mul`: compat/namespaces lists them."""


compat._complete(_sys.modules[__name__], "")
for _module in (dtypes, errors, nn, summary, train):
    compat._complete(_module, _module.__name__.rpartition(".")[2])
