"""`tf.initializers`: shorter names for the initializers, and the usual ways to scale a variance."""

from functools import partial as _partial

import minigrad as _tf

constant, ones, zeros = _tf.constant_initializer, _tf.ones_initializer, _tf.zeros_initializer
random_normal, random_uniform = _tf.random_normal_initializer, _tf.random_uniform_initializer
truncated_normal, orthogonal = _tf.truncated_normal_initializer, _tf.orthogonal_initializer
glorot_normal, glorot_uniform = _tf.glorot_normal_initializer, _tf.glorot_uniform_initializer
uniform_unit_scaling = _tf.uniform_unit_scaling_initializer
variance_scaling = _tf.variance_scaling_initializer

he_normal = _partial(variance_scaling, 2.0, "fan_in", "truncated_normal")
he_uniform = _partial(variance_scaling, 2.0, "fan_in", "uniform")
lecun_normal = _partial(variance_scaling, 1.0, "fan_in", "truncated_normal")
lecun_uniform = _partial(variance_scaling, 1.0, "fan_in", "uniform")

variables = _tf.variables_initializer
global_variables = _tf.global_variables_initializer
local_variables = _tf.local_variables_initializer
