"""The attributes that TensorFlow's files give each type of op, and how they map to minigrad's.

Those that name the inputs' dtypes and count them (`T`, `N`) follow from each op's signature.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from minigrad.core import dtypes
from minigrad.core.dtypes import DType
from minigrad.core.registry import Input, OpDef
from minigrad.formats.messages import AttrValue, NodeDef, TensorShapeProto
from minigrad.formats.tensors import read_dtype, read_shape, read_tensor, shape_proto, tensor_proto

#: No count in a file may make an op with more outputs than this.
MOST_OUTPUTS = 2**16
_REQUIRED: Any = object()


class Setting(NamedTuple):
    """An attribute that minigrad's op takes too."""

    field: str  # of AttrValue
    default: Any = _REQUIRED
    is_supported: Callable[[Any], bool] = lambda value: True


class Only(NamedTuple):
    """An attribute for which minigrad has only TensorFlow's default."""

    default: Any


class Moot(NamedTuple):
    """An attribute that cannot change a result here."""

    default: Any


def _is_over_rows_and_columns(sizes: tuple[int, ...]) -> bool:
    return len(sizes) == 4 and sizes[0] == sizes[3] == 1 and min(sizes) > 0


_OFF, _ZERO, _TYPE = Setting("b", False), Setting("i", 0), Setting("type")
_INT32, _INT64 = Setting("type", dtypes.int32), Setting("type", dtypes.int64)
_COUNT = Setting("i", is_supported=lambda count: 0 <= count <= MOST_OUTPUTS)
_SIZES = Setting("list", is_supported=_is_over_rows_and_columns)
_PADDING = Setting("s", is_supported=lambda padding: padding in ("SAME", "VALID"))
_WINDOW = {"strides": _SIZES, "padding": _PADDING}
_CHANNELS_LAST = {"data_format": Only("NHWC")}
_SEEDS = {"seed": _ZERO, "seed2": _ZERO}
_UPDATE = {"use_locking": Moot(False)}
_MASKS = ["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"]

_TABLE: dict[str, dict[str, Any]] = {
    "Const": {"value": Setting("tensor")},
    "Placeholder": {"dtype": _TYPE, "shape": Setting("shape", None)},
    "PlaceholderWithDefault EnsureShape": {"shape": Setting("shape")},
    "VariableV2": {
        "dtype": _TYPE,
        "shape": Setting("shape"),
        **dict.fromkeys(["container", "shared_name"], Moot("")),
    },
    "Assign": {"validate_shape": Setting("b", True), "use_locking": Moot(True)},
    "ScatterUpdate": {"use_locking": Moot(True)},
    "AssignAdd AssignSub ScatterAdd ScatterSub ApplyGradientDescent": _UPDATE,
    "ApplyAdadelta ApplyRMSProp ApplyCenteredRMSProp": _UPDATE,
    "SparseApplyAdadelta SparseApplyRMSProp SparseApplyCenteredRMSProp": _UPDATE,
    "ApplyMomentum SparseApplyMomentum": {**_UPDATE, "use_nesterov": _OFF},
    "ApplyAdagrad SparseApplyAdagrad": {**_UPDATE, "update_slots": Only(True)},
    "ApplyAdam": {**_UPDATE, "use_nesterov": Only(False)},
    "Cast": {"DstT": _TYPE, "Truncate": Only(False)},
    "Shape ShapeN Size": {"out_type": _INT32},
    "Squeeze": {"squeeze_dims": Setting("list", ())},
    "Pack": {"axis": _ZERO},
    "Unpack": {"num": _COUNT, "axis": _ZERO},
    "Split SplitV": {"num_split": _COUNT},
    "GatherV2": {"batch_dims": Only(0)},
    "OneHot": {"axis": Setting("i", -1)},
    "StridedSlice StridedSliceGrad StridedSliceAssign": dict.fromkeys(_MASKS, _ZERO),
    "Equal NotEqual": {"incompatible_shape_error": Only(True)},
    "Sum Mean Prod Max Min All Any": {"keep_dims": _OFF},
    "Cumsum Cumprod": {"exclusive": _OFF, "reverse": _OFF},
    "ArgMax ArgMin": {"output_type": _INT64},
    "TopKV2": {"sorted": Moot(True)},
    "Unique": {"out_idx": _INT32},
    "MatMul": {"transpose_a": _OFF, "transpose_b": _OFF},
    "BatchMatMulV2": {"adj_x": _OFF, "adj_y": _OFF},
    "MatrixInverse MatrixSolve": {"adjoint": _OFF},
    "SelfAdjointEigV2": {"compute_v": Moot(True)},
    "Qr": {"full_matrices": _OFF},
    "Svd": {"full_matrices": _OFF, "compute_uv": Moot(True)},
    "LeakyRelu": {"alpha": Setting("f", float(np.float32(0.2)))},
    "BiasAdd BiasAddGrad": _CHANNELS_LAST,
    "Conv2D Conv2DBackpropInput Conv2DBackpropFilter": {
        **_WINDOW,
        **_CHANNELS_LAST,
        "dilations": _SIZES._replace(default=(1, 1, 1, 1)),
        "explicit_paddings": Only(()),
        "use_cudnn_on_gpu": Moot(True),
    },
    "MaxPool MaxPoolGrad MaxPoolGradGrad AvgPool AvgPoolGrad": {
        **_WINDOW,
        **_CHANNELS_LAST,
        "ksize": _SIZES,
    },
    "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3": {
        **_CHANNELS_LAST,
        "epsilon": Setting("f", 1e-4),
        "is_training": Setting("b", True),
        "exponential_avg_factor": Moot(1.0),
    },
    "LRN": {
        "depth_radius": Setting("i", 5),
        **dict.fromkeys(["bias", "alpha"], Setting("f", 1.0)),
        "beta": Setting("f", 0.5),
    },
    "LogUniformCandidateSampler UniformCandidateSampler": {
        **_SEEDS,
        **dict.fromkeys(["num_true", "num_sampled", "range_max"], Setting("i")),
        "unique": Setting("b"),
    },
    "PreventGradient": {"message": Moot("")},
    "Gather": {"validate_indices": Moot(True), "batch_dims": Only(0)},
    "RandomStandardNormal TruncatedNormal RandomUniform": {**_SEEDS, "dtype": _TYPE},
    "RandomUniformInt RandomShuffle": _SEEDS,
    "Multinomial": {**_SEEDS, "output_dtype": _INT64},
    "Print": {
        "message": Setting("s", ""),
        "first_n": Setting("i", -1),
        "summarize": Setting("i", 3),
    },
    "Assert": {"summarize": Setting("i", 3)},
    "CheckNumerics": {"message": Setting("s")},
    "ImageSummary": {
        "max_images": Setting("i", 3),
        "bad_color": Only(np.array([255, 0, 0, 255], np.uint8)),
    },
}
ATTRIBUTES = {op_type: row for op_types, row in _TABLE.items() for op_type in op_types.split()}

# TensorFlow 2 marks the products in a gradient with these, as a hint for some devices.
_HINTS = {"grad_a", "grad_b", "grad_x", "grad_y"}

# Where TensorFlow does not call the inputs' dtypes what the signature does.
_TYPE_NAMES = {
    ("PlaceholderWithDefault", "T"): "dtype",
    ("Print", "any"): "U",
    ("Assert", "any"): "T",
    ("IdentityN", "any"): "T",
    ("PyFunc", "any"): "Tin",
}


def type_name(op_type: str, slot: Input) -> str:
    """The attribute that holds the dtype of this input."""
    return _TYPE_NAMES.get((op_type, slot.type), slot.type)


def attr_value(value: Any) -> AttrValue:
    """The message for an attribute. What a file cannot hold is marked as left out."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, list | tuple):
        items = [attr_value(item).ListFields()[0] for item in value]
        fields = {row.name for row, _ in items}
        if len(fields) <= 1 and fields <= AttrValue.ListValue.FIELDS.keys():
            listed = {name: [item for _, item in items] for name in fields}
            return AttrValue(list=AttrValue.ListValue(**listed))
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufcO":
        return AttrValue(tensor=tensor_proto(value))
    if isinstance(value, DType):
        return AttrValue(type=value.base_dtype.as_datatype_enum)
    field = {bool: "b", int: "i", float: "f", str: "s", TensorShapeProto: "shape"}.get(type(value))
    return AttrValue(**{field: value}) if field else AttrValue(placeholder=type(value).__name__)


def write_settings(op_type: str, attrs: dict[str, Any]) -> dict[str, Any]:
    """An op's own attributes, and the defaults of those that only TensorFlow has."""
    row = ATTRIBUTES.get(op_type, {})
    written = {name: kind.default for name, kind in row.items() if type(kind) is not Setting}
    written |= attrs
    if "shape" in row:
        written["shape"] = shape_proto(attrs["shape"])
    return written


_READERS: dict[str, Callable[[Any], Any]] = {
    "s": lambda data: data.decode(errors="replace"),
    "type": read_dtype,
    "shape": read_shape,
    "tensor": read_tensor,
}


def plain_value(attr: AttrValue) -> Any:
    field = attr.WhichOneof("value")
    if field == "list":
        lists = [(row.name, items) for row, items in attr.list.ListFields()]
        return tuple(_plain(name, item) for name, items in lists for item in items)
    return _plain(field, field and getattr(attr, field))


def _plain(field: str | None, value: Any) -> Any:
    if field in (None, "func", "placeholder"):
        raise NotImplementedError("an attribute holds something that a file cannot pass on")
    return _READERS[field](value) if field in _READERS else value


def _is_supported(value: Any, kind: Setting | Only | None) -> bool:
    if isinstance(kind, Setting):
        return kind.is_supported(value)
    if kind is None:  # newer than this table: TensorFlow adds such attributes switched off
        return not (isinstance(value, np.ndarray) or value)
    if isinstance(value, np.ndarray) or isinstance(kind.default, np.ndarray):
        return np.array_equal(value, kind.default)
    return bool(value == kind.default)


def read_settings(node: NodeDef, users_op: OpDef | None = None) -> dict[str, Any]:
    """The attributes for minigrad's op. NotImplementedError if the node asks for more."""
    row, settings = ATTRIBUTES.get(node.op, {}), {}
    inputs_own = {"N", *([x.type for x in users_op.inputs] if users_op else _TYPE_NAMES.values())}
    for name, attr in node.attr.items():
        kind = row.get(name)
        is_about_inputs = name in inputs_own or (attr.HasField("type") and not users_op)
        is_moot = name.startswith("_") or name in _HINTS or type(kind) is Moot
        if is_moot or (kind is None and is_about_inputs):
            continue
        value = plain_value(attr)
        if isinstance(kind, Setting):
            are_ints = kind.field != "list" or len(attr.list.i) == len(value or ())
            if not (attr.HasField(kind.field) and are_ints):
                raise ValueError(f"its {name} is of the wrong kind")
        if not (users_op or _is_supported(value, kind)):
            raise NotImplementedError(f"minigrad's {node.op} cannot take {name}={value!r}")
        if users_op or isinstance(kind, Setting):
            settings[name] = value
    for name, kind in row.items():
        if isinstance(kind, Setting) and settings.setdefault(name, kind.default) is _REQUIRED:
            raise ValueError(f"it has no {name}")
    return settings
