"""`tf.train`: optimizers, learning-rate schedules, moving averages and checkpoints."""

from minigrad.formats.checkpoints import *
from minigrad.formats.events import summary_iterator as summary_iterator
from minigrad.formats.exporting import write_graph as write_graph
from minigrad.train.adaptive import *
from minigrad.train.moving_averages import *
from minigrad.train.optimizer import GradientDescentOptimizer as GradientDescentOptimizer
from minigrad.train.optimizer import Optimizer as Optimizer
from minigrad.train.saver import *
from minigrad.train.schedules import *
