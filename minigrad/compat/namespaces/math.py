"""`tf.math`: the arithmetic that is also at the top of `tf`."""

# ruff: noqa: F403, F405
from minigrad import abs as abs
from minigrad import confusion_matrix as confusion_matrix
from minigrad import invert_permutation as invert_permutation
from minigrad import pow as pow
from minigrad import round as round
from minigrad import unsorted_segment_sum as unsorted_segment_sum
from minigrad.compat.shorthands import accumulate_n as accumulate_n
from minigrad.nn import in_top_k as in_top_k
from minigrad.nn import l2_normalize as l2_normalize
from minigrad.nn import top_k as top_k
from minigrad.nn import zero_fraction as zero_fraction
from minigrad.ops.activations import *
from minigrad.ops.arithmetic import *
from minigrad.ops.comparisons import *
from minigrad.ops.elementary import *
from minigrad.ops.reductions import *
from minigrad.ops.searching import *
from minigrad.ops.segments import *
from minigrad.ops.statistics import *

divide_no_nan = div_no_nan
