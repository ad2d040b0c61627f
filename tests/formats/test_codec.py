"""Checksums, and messages in their two forms."""

import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minigrad as tf
from minigrad.formats.crc32c import crc32c
from minigrad.formats.messages import TensorProto
from minigrad.formats.tensors import shape_proto
from minigrad.formats.wire import DecodeError, varint


def bit_by_bit(data):
    remainder = 0xFFFFFFFF
    for byte in data:
        remainder ^= byte
        for _ in range(8):
            remainder = remainder >> 1 ^ (0x82F63B78 if remainder & 1 else 0)
    return remainder ^ 0xFFFFFFFF


def test_the_standard_check_value():
    assert crc32c(b"123456789") == 0xE3069283


@pytest.mark.parametrize("size", [0, 1, 209, 210, 213, 419, 5000, 2**19 + 4, 2**19 + 77])
def test_the_quick_checksum_is_the_plain_one(size):
    data = np.random.default_rng(size).bytes(size)
    assert crc32c(data) == bit_by_bit(data)


@settings(max_examples=30)
@given(
    st.text(),
    st.binary(),
    st.lists(st.integers(-(2**63), 2**63 - 1)),
    st.floats(allow_nan=False),
    st.booleans(),
)
def test_both_forms_keep_every_value(text, data, ints, number, flag):
    node = tf.NodeDef(name=text, input=[text, ""])
    node.attr["s"].s, node.attr["f"].f, node.attr["b"].b = data, number, flag
    node.attr["list"].list.i.extend(ints)
    for again in tf.NodeDef.FromString(node.SerializeToString()), tf.NodeDef.FromText(str(node)):
        assert (again.name, again.input, again.attr["s"].s) == (text, [text, ""], data)
        assert (again.attr["list"].list.i, again.attr["b"].b) == (ints, flag)
        with np.errstate(over="ignore"):
            assert again.attr["f"].f == np.float32(number)
        assert again == node


def test_messages_behave_like_protobufs():
    summary = tf.Summary()
    value = summary.value.add(tag="loss")
    assert value.histo.num == 0 and not value.HasField("histo")
    value.histo.num = 2
    assert value.WhichOneof("value") == "histo"
    value.simple_value = np.float32(0)
    assert str(summary) == 'value {\n  tag: "loss"\n  simple_value: 0.0\n}\n'
    twin = copy.deepcopy(summary)
    twin.value.add()
    assert len(summary.value) == 1
    with pytest.raises(AttributeError, match="no field 'tags'"):
        value.tags = "x"
    with pytest.raises(TypeError, match="takes a Value"):
        summary.value.append(3)


def test_unknown_fields_are_written_back():
    data = tf.NodeDef(name="a").SerializeToString() + varint(99 << 3) + varint(300)
    assert tf.NodeDef.FromString(data).SerializeToString() == data


def test_text_as_people_type_it():
    node = tf.NodeDef.FromText(
        """# a comment, with a "quote
        name: 'a#' "\\x62\\\\"; input: ["x", "y"]
        attr: < key: "n" value { list { f: [1, -inf, 2.5f] type: DT_HALF } } >
        experimental_type { anything { at: "all}" } }"""
    )
    assert (node.name, node.input) == ("a#b\\", ["x", "y"])
    assert (node.attr["n"].list.f, node.attr["n"].list.type) == ([1, -np.inf, 2.5], [19])


@pytest.mark.parametrize(
    "text, complaint",
    [
        ('name: "a"\nnmae: "b"', "line 2, 'nmae' is no field"),
        ('name: "a"\nname: "b"', "second time"),
        ('name: "C:\\models"', "double each backslash"),
        ('attr { key: "a"', "ends before its closing }"),
        ('input: ["a", ', "cannot be ''"),
        ("attr { value { func {" * 500, "nested more than"),
    ],
)
def test_bad_text(text, complaint):
    with pytest.raises(DecodeError, match=complaint):
        tf.NodeDef.FromText(text)


def test_claimed_sizes_and_nesting_are_refused():
    with pytest.raises(DecodeError, match=f"claims {2**60} more bytes"):
        tf.GraphDef.FromString(b"\n" + varint(2**60))
    data = b""
    for number in [2, 2, 10] * 1000:  # a value, in an entry, in a function, in a value...
        data = varint(number << 3 | 2) + varint(len(data)) + data
    with pytest.raises(DecodeError, match="nested more than"):
        tf.AttrValue.FromString(data)


@pytest.mark.parametrize(
    "dims, values", [((2**40,), [1]), ((10**8,), [1, 2]), ((2,), [1, 2, 3]), ((1,) * 65, [1])]
)
def test_a_tensor_cannot_claim_memory(dims, values):
    with pytest.raises(DecodeError):
        tf.make_ndarray(TensorProto(dtype=1, tensor_shape=shape_proto(dims), float_val=values))


def test_the_last_value_fills_a_tensor():
    proto = TensorProto(dtype=3, tensor_shape=shape_proto((2, 2)), int_val=[1, 2])
    assert tf.make_ndarray(proto).tolist() == [[1, 2], [2, 2]]


def test_a_list_takes_copies_of_messages():
    summary, value = tf.Summary(), tf.Summary.Value()
    for value.tag in "ab":
        summary.value.append(value), summary.value.extend([value])
    assert [value.tag for value in summary.value] == ["a", "a", "b", "b"]


def test_escapes_and_a_byte_order_mark():
    attr = tf.AttrValue.FromText("\ufeff" + r's: "é\a\?\0\377\x41\\n\'"')
    assert attr.s == "é".encode() + b"\a?\0\xffA\\n'"
    for escape in r"\400", r"\x", r"\N{DASH}", r"\8":
        with pytest.raises(DecodeError, match="cannot be"):
            tf.AttrValue.FromText(f's: "{escape}"')
