"""Small ONNX models with the ports of real encoders, and Kaldi's filterbank to check them against."""

import kaldi_native_fbank
import numpy as np
from onnx import TensorProto, helper, numpy_helper


def kaldi_filterbank(samples, *, window, scale):
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.mel_opts.num_bins = 0, window, 80
    bank = kaldi_native_fbank.OnlineFbank(options)
    bank.accept_waveform(16000, (samples * scale).tolist())
    bank.input_finished()
    return np.array([bank.get_frame(index) for index in range(bank.num_frames_ready)]).reshape(-1, 80)


def write_encoder(path, *, ports=("feats", "embs"), shape=("B", "T", 80), metadata=None, gain=1.0, offset=0.0):
    """Its embedding is each band's mean square over time, times `gain`, plus `offset`."""
    nodes = [
        helper.make_node("Mul", [ports[0], ports[0]], ["squares"]),
        helper.make_node("ReduceMean", ["squares"], ["means"], axes=[1], keepdims=0),
        helper.make_node("Mul", ["means", "gain"], ["scaled"]),
        helper.make_node("Add", ["scaled", "offset"], [ports[1]]),
    ]
    graph = helper.make_graph(
        nodes,
        "encoder",
        [helper.make_tensor_value_info(ports[0], TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(ports[1], TensorProto.FLOAT, [shape[0], shape[2]])],
        [numpy_helper.from_array(np.float32(value), name) for name, value in {"gain": gain, "offset": offset}.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)], ir_version=8)
    helper.set_model_props(model, metadata or {})
    path.write_bytes(model.SerializeToString())
    return str(path)
