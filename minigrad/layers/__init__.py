"""`tf.layers`: ops together with the variables that they need, as functions and as classes."""

from minigrad.layers.affine import *
from minigrad.layers.base import Layer as Layer
from minigrad.layers.normalization import *
from minigrad.layers.weightless import *
