"""`tf.nn`: the parts of neural networks. The folder also holds `tf.losses` and `tf.metrics`."""

from minigrad.nn.cross_entropy import *
from minigrad.nn.embedding import *
from minigrad.nn.normalization import *
from minigrad.nn.regularization import *
from minigrad.nn.sampling import *
from minigrad.nn.sequences import *
from minigrad.nn.shorthands import *
from minigrad.ops.activations import *
from minigrad.ops.convolution import *
from minigrad.ops.pooling import *
from minigrad.ops.searching import top_k as top_k
