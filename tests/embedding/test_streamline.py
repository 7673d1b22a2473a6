from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from speakerid.audio.decode import load
from speakerid.embedding import encoder, rewrites, streamline
from speakerid.embedding.encoder import open_encoder
from speakerid.embedding.network import Network
from speakerid.features.filterbank import THREE_D_SPEAKER
from tests.embedding.graphs import write_encoder

LENGTHS = (30, 199, 200, 202, 431)
COUNTING, NOT_COUNTING = b"count_include_pad\x18\x01", b"count_include_pad\x18\x00"


@pytest.fixture(scope="module")
def speech(samples):
    return load(samples / "enroll/john/1.flac")


@pytest.fixture
def campplus(data):
    return data / "models/campplus.onnx"


def write_pooling(path, **attributes):
    """Its embedding is the sum of the averages over 100 frames."""
    nodes = [
        helper.make_node("Transpose", ["feats"], ["bands"], perm=[0, 2, 1]),
        helper.make_node("Abs", ["bands"], ["sizes"]),
        helper.make_node("AveragePool", ["sizes"], ["means"], kernel_shape=[100], strides=[100], **attributes),
        helper.make_node("ReduceSum", ["means"], ["embs"], axes=[2], keepdims=0),
    ]
    ports = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]
        for name, shape in {"feats": ["B", "T", 80], "embs": ["B", 80]}.items()
    ]
    graph = helper.make_graph(nodes, "pooling", *ports)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=6), path)
    return str(path)


def as_3d_speaker_exports(path):
    """Opset 11, the input `feature`, no metadata, no ReLU at the end, and the Pad that PyTorch 1 puts before a pool."""
    model = onnx.load(path)
    values = {node.output[0]: node.attribute[0].t for node in model.graph.node if node.op_type == "Constant"}
    nodes = [rewrites._constant("nothing", np.zeros(6, np.int64))]
    for node in model.graph.node[:-1]:
        if node.op_type in ("Squeeze", "Unsqueeze"):
            node.attribute.append(helper.make_attribute("axes", onnx.numpy_helper.to_array(values[node.input.pop()])))
        if node.op_type == "AveragePool":
            nodes.append(helper.make_node("Pad", [node.input[0], "nothing"], [f"padded {node.input[0]}"]))
            node.input[0] = nodes[-1].output[0]
        nodes.append(node)
    nodes[1].input[0] = model.graph.input[0].name = "feature"
    nodes[-1].output[0] = "embedding"
    model.opset_import[0].version = 11
    model.ClearField("metadata_props")
    return rewrites._with_nodes(model, nodes)


def test_a_short_last_segment_is_averaged_over_its_own_frames(tmp_path, speech):
    network = open_encoder(write_pooling(tmp_path / "a.onnx", ceil_mode=1, count_include_pad=1)).network()
    features = THREE_D_SPEAKER.log_filterbank(speech)[:230]
    sizes = np.abs(features - features.mean(axis=0))
    expected = sum(segment.mean(axis=0) for segment in np.split(sizes, [100, 200]))
    np.testing.assert_allclose(network.run(features), expected / np.linalg.norm(expected), atol=1e-5)


@pytest.mark.parametrize(
    ("padding", "changed"), [({"pads": [0, 0]}, True), ({"pads": [0, 50]}, False), ({"auto_pad": "SAME_UPPER"}, False)]
)
def test_real_padding_is_still_counted(tmp_path, padding, changed):
    model = onnx.load(write_pooling(tmp_path / "a.onnx", count_include_pad=1, **padding))
    assert rewrites.respell_pooling(model) == changed
    assert (NOT_COUNTING in model.SerializeToString()) == changed


@pytest.mark.parametrize("offset", [0, 1000])
def test_a_rewrite_that_changes_the_answer_is_dropped_however_alike_all_voices_are(
    tmp_path, cache, monkeypatch, caplog, offset
):
    wrong = Path(write_encoder(tmp_path / "wrong.onnx", gain=np.arange(80) % 3, offset=offset))
    monkeypatch.setattr(streamline, "REWRITES", {lambda graph: wrong.read_bytes(): max(streamline.REWRITES.values())})
    with caplog.at_level("INFO", "speakerid"):
        open_encoder(write_encoder(tmp_path / "a.onnx", offset=offset))
    assert "dropped" in caplog.text
    assert [path.stat().st_size for path in cache.iterdir()] == [0]


def test_a_rewrite_that_fails_is_dropped(tmp_path, monkeypatch):
    monkeypatch.setattr(streamline, "REWRITES", {lambda graph: graph[1000]: 1, lambda graph: b"no graph": 1})
    assert streamline.streamline(Path(write_encoder(tmp_path / "a.onnx")), "a")[1] == b""


def test_a_rewrite_that_is_right_only_on_whole_segments_is_dropped(tmp_path, monkeypatch):
    wrong = Path(write_pooling(tmp_path / "wrong.onnx", pads=[0, 99], count_include_pad=1))
    monkeypatch.setattr(streamline, "REWRITES", {lambda graph: wrong.read_bytes(): min(streamline.REWRITES.values())})
    assert streamline.streamline(Path(write_pooling(tmp_path / "a.onnx", ceil_mode=1)), "a")[1] == b""


def test_shared_gates_are_exact_whatever_the_last_segment(campplus, speech):
    graph = campplus.read_bytes().replace(COUNTING, NOT_COUNTING)
    original, quicker = Network(graph, "a"), Network(rewrites.share_gates(graph), "b")
    features = THREE_D_SPEAKER.log_filterbank(speech)
    for count in LENGTHS:
        np.testing.assert_allclose(quicker.run(features[:count]), original.run(features[:count]), atol=1e-4)


def test_two_exports_of_campplus_become_one_graph(campplus, tmp_path, cache):
    (second := tmp_path / "second.onnx").write_bytes(campplus.read_bytes().replace(COUNTING, NOT_COUNTING))
    assert open_encoder(str(campplus)).digest != open_encoder(str(second)).digest
    one, other = (path.read_bytes() for path in cache.iterdir())
    assert one == other
    assert 0 < len(one) < campplus.stat().st_size / 2


def test_3d_speakers_own_export_takes_both_rewrites_and_runs_the_same_from_the_cache(campplus, speech, tmp_path, cache):
    (path := tmp_path / "a.onnx").write_bytes(as_3d_speaker_exports(campplus))
    first = open_encoder(str(path)).embed(speech)
    exact = Network(path.read_bytes().replace(COUNTING, NOT_COUNTING), "a")
    assert first @ exact.run(THREE_D_SPEAKER.log_filterbank(speech)) > 0.99
    (kept,) = cache.iterdir()
    kinds = {node.op_type for node in onnx.load(kept).graph.node}
    assert "DynamicQuantizeMatMul" in kinds
    assert "AveragePool" not in kinds
    encoder._load.cache_clear()
    np.testing.assert_array_equal(open_encoder(str(path)).embed(speech), first)
