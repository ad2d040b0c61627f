"""`tf.nn`: the parts of neural networks."""

from minigrad.nn.cross_entropy import *
from minigrad.ops.activations import *
from minigrad.ops.convolution import *
from minigrad.ops.pooling import *
from minigrad.ops.searching import top_k as top_k
