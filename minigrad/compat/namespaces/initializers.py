"""`tf.initializers`: shorter names for the initializers, and the usual ways to scale a variance."""

import minigrad as _tf
from minigrad.variables.initializers import BY_NAME as _BY_NAME

constant, ones, zeros = _tf.constant_initializer, _tf.ones_initializer, _tf.zeros_initializer
random_normal, random_uniform = _tf.random_normal_initializer, _tf.random_uniform_initializer
truncated_normal, orthogonal = _tf.truncated_normal_initializer, _tf.orthogonal_initializer
glorot_normal, glorot_uniform = _tf.glorot_normal_initializer, _tf.glorot_uniform_initializer
uniform_unit_scaling = _tf.uniform_unit_scaling_initializer
variance_scaling = _tf.variance_scaling_initializer

he_normal, he_uniform = _BY_NAME["he_normal"], _BY_NAME["he_uniform"]
lecun_normal, lecun_uniform = _BY_NAME["lecun_normal"], _BY_NAME["lecun_uniform"]

variables = _tf.variables_initializer
global_variables = _tf.global_variables_initializer
local_variables = _tf.local_variables_initializer
