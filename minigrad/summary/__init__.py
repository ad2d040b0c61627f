"""`tf.summary`: what TensorBoard shows."""

from minigrad.formats.messages import Event as Event
from minigrad.formats.messages import Summary as Summary
from minigrad.summary.ops import *
from minigrad.summary.writer import FileWriter as FileWriter
