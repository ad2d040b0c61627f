"""Updates to variables, by hand and by the optimizers."""

from ops.arguments import (
    Case,
    indices,
    real,
    variable,
)

import minigrad as tf


def stepping(op_type, optimizer, **settings):
    """A case for an optimizer's update op: on some rows only, if its name says so."""

    def dense(v, grad):
        return optimizer(0.1, **settings).apply_gradients([(grad, v)])

    def sparse(v, values, rows):
        return dense(v, tf.IndexedSlices(values, rows, tf.shape(v)))

    if op_type.startswith("Sparse"):
        return Case(op_type, sparse, variable(real("M ...")), real("p ..."), indices("p", "M"))
    return Case(op_type, dense, variable(real()), real())


_ROWS = variable(real("M ...")), indices("p", "M"), real("p ...")

CASES = [
    Case("Assign", tf.assign, variable(real()), real()),
    Case("AssignAdd", tf.assign_add, variable(real()), real()),
    Case("AssignSub", tf.assign_sub, variable(real()), real()),
    Case("StridedSliceAssign", lambda v, x: v[-1].assign(x), variable(real("M ...")), real()),
    Case("ScatterUpdate", tf.scatter_update, *_ROWS),
    Case("ScatterAdd", tf.scatter_add, *_ROWS),
    Case("ScatterAdd", tf.scatter_add, variable(real("M n")), indices("...", "M"), real("")),
    Case("ScatterSub", tf.scatter_sub, *_ROWS),
    Case("IsVariableInitialized", tf.is_variable_initialized, variable(real())),
    Case("InitializedValue", lambda v: v.initialized_value(), variable(real())),
    Case("NoOp", tf.group, real()),
    stepping("ApplyGradientDescent", tf.train.GradientDescentOptimizer),
    stepping("ApplyMomentum", tf.train.MomentumOptimizer, momentum=0.9),
    stepping("SparseApplyMomentum", tf.train.MomentumOptimizer, momentum=0.9, use_nesterov=True),
    stepping("ApplyAdagrad", tf.train.AdagradOptimizer),
    stepping("SparseApplyAdagrad", tf.train.AdagradOptimizer),
    stepping("ApplyAdadelta", tf.train.AdadeltaOptimizer),
    stepping("SparseApplyAdadelta", tf.train.AdadeltaOptimizer),
    stepping("ApplyRMSProp", tf.train.RMSPropOptimizer),
    stepping("SparseApplyRMSProp", tf.train.RMSPropOptimizer),
    stepping("ApplyCenteredRMSProp", tf.train.RMSPropOptimizer, centered=True),
    stepping("SparseApplyCenteredRMSProp", tf.train.RMSPropOptimizer, centered=True),
    stepping("ApplyAdam", tf.train.AdamOptimizer),
]
