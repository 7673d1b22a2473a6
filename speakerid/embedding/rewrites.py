"""Rewriting an encoder's graph so that a CPU runs it sooner. Whoever calls these must check what comes out."""

from collections.abc import Sequence
from itertools import pairwise
from math import prod
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

_GATE = ("Sigmoid", "Conv", "Relu", "Conv", "Add", "Slice", "Reshape", "Expand", "Unsqueeze", "AveragePool")
"""From a gate back to the frames that it is computed from."""
LEAST_QUANTISED_CHANNELS = 128
LARGEST_WEIGHT = 63
"""Seven bits, as AVX2 adds two products of 8-bit numbers in 16 bits, where full-range ones would saturate."""
_OWN_DOMAIN = "com.microsoft"


def respell_pooling(model: onnx.ModelProto) -> bool:
    """Make each average without padding say that it counts none, in place. Returns whether any had to be changed.

    By ONNX's definition that changes nothing. Yet if told to count padding, onnxruntime before its fix 29629 divides
    a last, short segment by the length of a whole one, where PyTorch divides by the frames that it has.
    """
    changed = False
    for node in model.graph.node:
        given = {attribute.name: attribute for attribute in node.attribute} if node.op_type == "AveragePool" else {}
        padded = any(
            any(attribute.ints) if name == "pads" else b"SAME" in attribute.s for name, attribute in given.items()
        )
        if (counting := given.get("count_include_pad")) and counting.i and not padded:
            counting.i, changed = 0, True
    return changed


def drop_last_rectifier(model: onnx.ModelProto) -> bool:
    """End the model before a final ReLU, in place. Returns whether it had one.

    An embedding is taken before the non-linearity (Snyder and others, 2018), which would zero half of it. Exports of
    the same weights differ in whether they keep that step, and must not differ in their answers.
    """
    outputs = {output.name for output in model.graph.output}
    last = [node for node in model.graph.node if node.op_type == "Relu" and node.output[0] in outputs]
    for node in last:
        node.op_type = "Identity"
    return bool(last)


def share_gates(graph: bytes) -> bytes:
    """An ONNX model that computes the same with less work, or nothing if this is no CAM++.

    Each layer of CAM++ gates its output by the mean of a segment of frames. As exported, a layer repeats each mean
    for every frame and computes the same gate from every copy. Here it is computed once a segment, and two matrices
    that all layers share do the averaging and the repeating.
    """
    model = onnx.load_model_from_string(graph)
    makers = {name: node for node in model.graph.node for name in node.output}
    nodes: list[NodeProto] = []
    shared: list[NodeProto] = []
    for node in model.graph.node:
        if chain := _gate_ending_in(node, makers):
            if not shared:
                nodes += (shared := _segment_matrices(chain[-1]))
            nodes += _once_a_segment(chain)
        else:
            nodes.append(node)
    return _with_nodes(model, nodes) if shared else b""


def quantise_pointwise(graph: bytes) -> bytes:
    """An ONNX model whose large one-frame convolutions, but for the last, are products of 8-bit numbers.

    Nothing, if they hold under half of the weights: there would be little time to gain.
    """
    model = onnx.load_model_from_string(graph)
    weights = {tensor.name: tensor for tensor in model.graph.initializer}
    large = [node for node in model.graph.node if _is_large_pointwise(node, weights)][:-1]
    chosen = {node.output[0]: weights[node.input[1]] for node in large}
    if 2 * sum(prod(each.dims) for each in chosen.values()) <= sum(prod(each.dims) for each in weights.values()):
        return b""
    nodes: list[NodeProto] = []
    for node in model.graph.node:
        nodes += _in_eight_bits(node, chosen[node.output[0]]) if node.output[0] in chosen else [node]
    model.opset_import.append(helper.make_opsetid(_OWN_DOMAIN, 1))
    return _with_nodes(model, nodes)


def _gate_ending_in(node: NodeProto, makers: dict[str, NodeProto]) -> list[NodeProto]:
    if node.op_type != _GATE[0]:
        return []
    chain = [node]
    for kind in _GATE[1:]:
        sources = [makers[name] for name in chain[-1].input if name in makers and makers[name].op_type == kind]
        if not sources:
            return []
        chain.append(sources[0])
    return chain


def _segment_matrices(pool: NodeProto) -> list[NodeProto]:
    """Nodes that make "@average", [frames, segments], and "@repeat", [segments, frames]."""
    length = next(attribute.ints[0] for attribute in pool.attribute if attribute.name == "kernel_shape")
    constants = {"@0": 0, "@1": 1, "@2": 2, "@length": length, "@length-1": length - 1}
    arrays = {name: np.array(value, np.int64) for name, value in constants.items()}
    arrays["@off,on"] = np.array([0, 1], np.float32)
    steps = [
        ("@shape", "Shape", pool.input[0]),
        ("@frames", "Gather", "@shape", "@2"),
        ("@frame", "Range", "@0", "@frames", "@1"),
        ("@segment", "Div", "@frame", "@length"),
        ("@rounded", "Add", "@frames", "@length-1"),
        ("@segments", "Div", "@rounded", "@length"),
        ("@member", "OneHot", "@segment", "@segments", "@off,on"),
        ("@repeat", "Transpose", "@member"),
    ]
    return [
        *(_constant(name, array) for name, array in arrays.items()),
        *(helper.make_node(kind, inputs, [output]) for output, kind, *inputs in steps),
        helper.make_node("LpNormalization", ["@member"], ["@average"], axis=0, p=1),  # ReduceSum differs by opset.
    ]


def _once_a_segment(chain: Sequence[NodeProto]) -> list[NodeProto]:
    """The gate's own nodes under new names, between the averaging and the repeating."""
    gate = chain[: _GATE.index("Slice") + 1][::-1]
    nodes = [helper.make_node("MatMul", [chain[-1].input[0], "@average"], [f"@{gate[0].output[0]}"])]
    for source, node in pairwise(gate):
        inputs = [f"@{name}" if name == source.output[0] else name for name in node.input]
        nodes.append(NodeProto(op_type=node.op_type, input=inputs, output=[f"@{node.output[0]}"]))
        nodes[-1].attribute.extend(node.attribute)
    return [*nodes, helper.make_node("MatMul", [nodes[-1].output[0], "@repeat"], gate[-1].output)]


def _is_large_pointwise(node: NodeProto, weights: dict[str, TensorProto]) -> bool:
    shape = weights[node.input[1]].dims if node.op_type == "Conv" and node.input[1] in weights else []
    return len(shape) == 3 and shape[2] == 1 and min(shape[:2]) >= LEAST_QUANTISED_CHANNELS


def _in_eight_bits(convolution: NodeProto, weights: TensorProto) -> list[NodeProto]:
    matrix, output = numpy_helper.to_array(weights)[:, :, 0].T, convolution.output[0]
    steps = np.maximum(np.abs(matrix).max(axis=0), 1e-20) / LARGEST_WEIGHT
    rows, whole, step, product = (f"@{part} {output}" for part in ("rows", "whole", "step", "product"))
    factors = [rows, whole, step, "", *convolution.input[2:]]
    return [
        _constant(whole, np.round(matrix / steps).astype(np.int8)),
        _constant(step, steps.astype(np.float32)),
        helper.make_node("Transpose", convolution.input[:1], [rows], perm=[0, 2, 1]),
        helper.make_node("DynamicQuantizeMatMul", factors, [product], domain=_OWN_DOMAIN),
        helper.make_node("Transpose", [product], [output], perm=[0, 2, 1]),
    ]


def _constant(name: str, array: NDArray[Any]) -> NodeProto:
    return helper.make_node("Constant", [], [name], value=numpy_helper.from_array(array))


def _with_nodes(model: onnx.ModelProto, nodes: Sequence[NodeProto]) -> bytes:
    """The model with these nodes in place of its own, less all that no output depends on."""
    wanted, kept = {output.name for output in model.graph.output}, []
    for node in reversed(nodes):
        if not wanted.isdisjoint(node.output):
            wanted.update(node.input)
            kept.append(node)
    weights = [tensor for tensor in model.graph.initializer if tensor.name in wanted]
    graph = helper.make_graph(kept[::-1], model.graph.name, model.graph.input, model.graph.output, weights)
    model.graph.CopyFrom(graph)
    return model.SerializeToString()
