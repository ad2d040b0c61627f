"""The table of TensorFlow's messages: each field's name, number and kind."""

from minigrad.formats.protobuf import ENUMS, Message, field

_TYPES = """INVALID FLOAT DOUBLE INT32 UINT8 INT16 INT8 STRING COMPLEX64 INT64 BOOL QINT8 QUINT8
    QINT32 BFLOAT16 QINT16 QUINT16 UINT16 COMPLEX128 HALF RESOURCE VARIANT UINT32 UINT64"""
ENUMS["DataType"] = {
    number + offset: f"DT_{name}{suffix}"
    for number, name in enumerate(_TYPES.split())
    for offset, suffix in [(0, ""), (100, "_REF")]
}
ENUMS["CheckpointFormat"] = dict(enumerate(["LEGACY", "V1", "V2"]))

# Tensors


class TensorShapeProto(Message):
    class Dim(Message):
        size = field(1, "int64")  # -1 if unknown
        name = field(2, "string")

    dim = field(2, "Dim[]")
    unknown_rank = field(3, "bool")


class TensorProto(Message):
    """The elements are in `tensor_content` as raw bytes, or else in the list for their type."""

    dtype = field(1, "DataType")
    tensor_shape = field(2, "TensorShapeProto")
    version_number = field(3, "int32")
    tensor_content = field(4, "bytes")
    float_val = field(5, "float[]")
    double_val = field(6, "double[]")
    int_val = field(7, "int32[]")
    string_val = field(8, "bytes[]")
    scomplex_val = field(9, "float[]")
    int64_val = field(10, "int64[]")
    bool_val = field(11, "bool[]")
    dcomplex_val = field(12, "double[]")
    half_val = field(13, "int32[]")
    uint32_val = field(16, "uint64[]")
    uint64_val = field(17, "uint64[]")


# Graphs


class AttrValue(Message):
    class ListValue(Message):
        s = field(2, "bytes[]")
        i = field(3, "int64[]")
        f = field(4, "float[]")
        b = field(5, "bool[]")
        type = field(6, "DataType[]")
        shape = field(7, "TensorShapeProto[]")
        tensor = field(8, "TensorProto[]")
        func = field(9, "NameAttrList[]")

    list = field(1, "ListValue", oneof=True)
    s = field(2, "bytes", oneof=True)
    i = field(3, "int64", oneof=True)
    f = field(4, "float", oneof=True)
    b = field(5, "bool", oneof=True)
    type = field(6, "DataType", oneof=True)
    shape = field(7, "TensorShapeProto", oneof=True)
    tensor = field(8, "TensorProto", oneof=True)
    placeholder = field(9, "string", oneof=True)
    func = field(10, "NameAttrList", oneof=True)


class AttrEntry(Message):
    key = field(1, "string")
    value = field(2, "AttrValue")


class NameAttrList(Message):
    name = field(1, "string")
    attr = field(2, "{AttrEntry}")


class NodeDef(Message):
    name = field(1, "string")
    op = field(2, "string")
    input = field(3, "string[]")  # "node", "node:1", or "^node" for a control input
    device = field(4, "string")
    attr = field(5, "{AttrEntry}")
    experimental_debug_info = field(6, "Unread")
    experimental_type = field(7, "Unread")


class VersionDef(Message):
    producer = field(1, "int32")
    min_consumer = field(2, "int32")
    bad_consumers = field(3, "int32[]")


class GraphDef(Message):
    node = field(1, "NodeDef[]")
    library = field(2, "Unread")
    version = field(3, "int32")
    versions = field(4, "VersionDef")
    debug_info = field(5, "Unread")


# The .meta file


class VariableDef(Message):
    variable_name = field(1, "string")
    initializer_name = field(2, "string")
    snapshot_name = field(3, "string")
    is_resource = field(5, "bool")
    initial_value_name = field(6, "string")
    trainable = field(7, "bool")


class SaverDef(Message):
    LEGACY, V1, V2 = range(3)

    filename_tensor_name = field(1, "string")
    save_tensor_name = field(2, "string")
    restore_op_name = field(3, "string")
    max_to_keep = field(4, "int32")
    sharded = field(5, "bool")
    keep_checkpoint_every_n_hours = field(6, "float")
    version = field(7, "CheckpointFormat")


class CollectionDef(Message):
    class NodeList(Message):
        value = field(1, "string[]")

    class BytesList(Message):
        value = field(1, "bytes[]")

    class Int64List(Message):
        value = field(1, "int64[]")

    class FloatList(Message):
        value = field(1, "float[]")

    node_list = field(1, "NodeList", oneof=True)
    bytes_list = field(2, "BytesList", oneof=True)
    int64_list = field(3, "Int64List", oneof=True)
    float_list = field(4, "FloatList", oneof=True)
    any_list = field(5, "Unread", oneof=True)


class CollectionEntry(Message):
    key = field(1, "string")
    value = field(2, "CollectionDef")


class MetaGraphDef(Message):
    meta_info_def = field(1, "Unread")
    graph_def = field(2, "GraphDef")
    saver_def = field(3, "SaverDef")
    collection_def = field(4, "{CollectionEntry}")
    signature_def = field(5, "Unread[]")
    asset_file_def = field(6, "Unread[]")


# Checkpoints


class CheckpointState(Message):
    model_checkpoint_path = field(1, "string")
    all_model_checkpoint_paths = field(2, "string[]")
    all_model_checkpoint_timestamps = field(3, "double[]")
    last_preserved_timestamp = field(4, "double")


class BundleHeaderProto(Message):
    num_shards = field(1, "int32")
    endianness = field(2, "int32")
    version = field(3, "VersionDef")


class TensorSliceProto(Message):
    class Extent(Message):
        start = field(1, "int64")
        length = field(2, "int64", oneof=True)  # absent for the whole axis

    extent = field(1, "Extent[]")


class BundleEntryProto(Message):
    dtype = field(1, "DataType")
    shape = field(2, "TensorShapeProto")
    shard_id = field(3, "int32")
    offset = field(4, "int64")
    size = field(5, "int64")
    crc32c = field(6, "fixed32")
    slices = field(7, "TensorSliceProto[]")


# TensorBoard's events


class HistogramProto(Message):
    min = field(1, "double")
    max = field(2, "double")
    num = field(3, "double")
    sum = field(4, "double")
    sum_squares = field(5, "double")
    bucket_limit = field(6, "double[]")
    bucket = field(7, "double[]")


class Summary(Message):
    class Image(Message):
        height = field(1, "int32")
        width = field(2, "int32")
        colorspace = field(3, "int32")  # the number of channels
        encoded_image_string = field(4, "bytes")

    class Value(Message):
        tag = field(1, "string")
        simple_value = field(2, "float", oneof=True)
        image = field(4, "Image", oneof=True)
        histo = field(5, "HistogramProto", oneof=True)
        audio = field(6, "Unread", oneof=True)
        node_name = field(7, "string")
        tensor = field(8, "TensorProto", oneof=True)
        metadata = field(9, "Unread")

    value = field(1, "Value[]")


class Event(Message):
    wall_time = field(1, "double")
    step = field(2, "int64")
    file_version = field(3, "string", oneof=True)
    graph_def = field(4, "bytes", oneof=True)
    summary = field(5, "Summary", oneof=True)
    meta_graph_def = field(9, "bytes", oneof=True)
