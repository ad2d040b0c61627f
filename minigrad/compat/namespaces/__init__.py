"""Where each of TensorFlow's names leads. A path is what follows `tf.`, so "" is `tf` itself."""

TENSORFLOW_VERSION = "1.15.5"

# The namespaces that are a module of minigrad's.
MODULES = {
    "": "minigrad",
    "app": "minigrad.compat.app",
    "compat": "minigrad.compat",
    "contrib.layers": "minigrad.compat.contrib.layers",
    "dtypes": "minigrad.core.dtypes",
    "errors": "minigrad.core.errors",
    "examples.tutorials.mnist.input_data": "minigrad.compat.mnist",
    "explain": "minigrad.explain",
    "flags": "minigrad.compat.flags",
    "gfile": "minigrad.compat.gfile",
    "graph_util": "minigrad.formats.graph_util",
    "initializers": "minigrad.compat.namespaces.initializers",
    "layers": "minigrad.layers",
    "linalg": "minigrad.compat.namespaces.linalg",
    "logging": "minigrad.compat.logging",
    "losses": "minigrad.nn.losses",
    "math": "minigrad.compat.namespaces.math",
    "metrics": "minigrad.nn.metrics",
    "nest": "minigrad.core.nest",
    "nn": "minigrad.nn",
    "python.training.moving_averages": "minigrad.train.moving_averages",
    "random": "minigrad.compat.namespaces.random",
    "summary": "minigrad.summary",
    "train": "minigrad.train",
}

# Modules whose `__all__` a namespace has as well.
EXTRAS = {
    "": ["minigrad.compat.alias", "minigrad.compat.config", "minigrad.compat.shorthands"],
    "compat": ["minigrad.compat.text"],
    "config.experimental": ["minigrad.compat.devices"],
    "contrib.framework": ["minigrad.compat.contrib.framework"],
    "python.client.device_lib": ["minigrad.compat.devices"],
    "python.util.deprecation": [],  # scripts only set a switch here, to silence warnings
    "test": ["minigrad.compat.devices"],
}

# What TensorFlow renamed on its way to 1.0.
RENAMED = {
    "all_variables": "global_variables",
    "batch_cholesky": "cholesky",
    "batch_matmul": "matmul",
    "batch_matrix_determinant": "matrix_determinant",
    "batch_matrix_diag": "matrix_diag",
    "batch_matrix_inverse": "matrix_inverse",
    "batch_matrix_solve": "matrix_solve",
    "complex_abs": "abs",
    "concat_v2": "concat",
    "histogram_summary": "summary.histogram",
    "image_summary": "summary.image",
    "initialize_all_tables": "tables_initializer",
    "initialize_all_variables": "global_variables_initializer",
    "initialize_local_variables": "local_variables_initializer",
    "initialize_variables": "variables_initializer",
    "inv": "reciprocal",
    "merge_all_summaries": "summary.merge_all",
    "merge_summary": "summary.merge",
    "mul": "multiply",
    "neg": "negative",
    "pack": "stack",
    "scalar_summary": "summary.scalar",
    "select": "where",
    "sub": "subtract",
    "train.SummaryWriter": "summary.FileWriter",
    "unpack": "unstack",
}

# The keywords that other spellings have, with what they are called where the spelling leads.
KEYWORDS = {
    "batch_matmul": {"x": "a", "y": "b", "adj_x": "adjoint_a", "adj_y": "adjoint_b"},
    "histogram_summary": {"tag": "name"},
    "image_summary": {"tag": "name", "max_images": "max_outputs"},
    "io.gfile.copy": {"src": "oldpath", "dst": "newpath"},
    "io.gfile.rename": {"src": "oldname", "dst": "newname"},
    "io.gfile.walk": {"topdown": "in_order"},
    "scalar_summary": {"tags": "name", "values": "tensor"},
    "select": {"t": "x", "e": "y"},
    "verify_tensor_all_finite": {"t": "tensor", "x": "tensor", "msg": "message"},
}


def _same(namespace: str, origin: str, names: str) -> dict[str, str]:
    """Links from `namespace` to the `names` in `origin`."""
    return {f"{namespace}.{name}": f"{origin}.{name}".lstrip(".") for name in names.split()}


def _all_to(path: str, namespace: str, names: str) -> dict[str, str]:
    """Links from the `names` in `namespace` to one `path`."""
    return {f"{namespace}.{name}": path for name in names.split()}


# Every other spelling, and the path that it leads to.
LINKS = {
    **RENAMED,
    "double": "float64",
    "get_logger": "logging.get_logger",
    "half": "float16",
    "lin_space": "linspace",
    "nn.avg_pool2d": "nn.avg_pool",
    "nn.max_pool2d": "nn.max_pool",
    "reverse_v2": "reverse",
    "tensor_scatter_add": "tensor_scatter_nd_add",
    "tensor_scatter_sub": "tensor_scatter_nd_sub",
    "verify_tensor_all_finite": "check_numerics",
    "version.VERSION": "VERSION",
    "app.flags": "flags",
    "compat.v1": "",
    **_same("compat", "", "dimension_value"),
    "debugging.assert_all_finite": "verify_tensor_all_finite",
    **_same("debugging", "", "Assert check_numerics is_finite is_inf is_nan assert_equal"),
    **_same("debugging", "", "assert_greater assert_greater_equal assert_less assert_less_equal"),
    **_same("dtypes", "", "bool cast double half"),
    **_same("manip", "", "gather_nd reshape reverse roll scatter_nd tile"),
    "io.gfile.GFile": "gfile.GFile",
    "io.gfile.copy": "gfile.Copy",
    "io.gfile.exists": "gfile.Exists",
    "io.gfile.glob": "gfile.Glob",
    "io.gfile.isdir": "gfile.IsDirectory",
    "io.gfile.listdir": "gfile.ListDirectory",
    "io.gfile.makedirs": "gfile.MakeDirs",
    "io.gfile.mkdir": "gfile.MkDir",
    "io.gfile.remove": "gfile.Remove",
    "io.gfile.rename": "gfile.Rename",
    "io.gfile.rmtree": "gfile.DeleteRecursively",
    "io.gfile.stat": "gfile.Stat",
    "io.gfile.walk": "gfile.Walk",
    "io.write_graph": "train.write_graph",
    # tf.contrib
    "contrib.eager.defun": "function",
    **_same("contrib.eager", "", "Variable GradientTape custom_gradient"),
    **_same("contrib.eager", "", "enable_eager_execution executing_eagerly"),
    **_same("contrib.framework", "", "argsort is_tensor nest sort"),
    **_same("contrib.framework", "train", "list_variables load_checkpoint load_variable"),
    **_same("contrib.framework", "train", "create_global_step get_global_step"),
    **_same("contrib.framework", "train", "get_or_create_global_step"),
    **_all_to(
        "examples.tutorials.mnist.input_data", "contrib.learn.python.learn.datasets", "base mnist"
    ),
    "contrib.learn.datasets": "contrib.learn.python.learn.datasets",
    # TensorFlow's own source files, which scripts import although they are not public.
    **_all_to("", "python.framework", "constant_op ops random_seed tensor_shape"),
    **_same("python.framework", "", "dtypes errors graph_util"),
    **_all_to("", "python.ops", "array_ops clip_ops control_flow_ops gradients init_ops"),
    **_all_to("", "python.ops", "linalg_ops math_ops random_ops state_ops variable_scope"),
    **_all_to("nn", "python.ops", "embedding_ops nn nn_impl nn_ops"),
    **_all_to("train", "python.training", "optimizer saver training_util"),
    **_same("python.platform", "", "app flags gfile"),
    **_all_to("", "core.framework", "graph_pb2 summary_pb2"),
    "contrib.layers.python.layers": "contrib.layers",
    **_all_to("contrib.layers", "contrib.layers", "initializers layers regularizers"),
    "python.client.session": "",
    "python.ops.variables": "",
    "python.platform.tf_logging": "logging",
    "python.pywrap_tensorflow.NewCheckpointReader": "train.NewCheckpointReader",
    "python.util.nest": "nest",
}
