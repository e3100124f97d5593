"""Export of a tuned network to int8 ONNX, with a parity check."""

import copy
import io
import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import external_data_helper, helper, numpy_helper
from torch import Tensor, nn

from incong.errors import IncongError
from incong.verifier.cross_encoder import GRAPH_FILE, TOKENIZER_FILE, OnnxCrossEncoder
from incong.verifier.encoding import EncodedPair, TextPair, encode_pair
from incong.verifier.export_modules import QuantizedEmbedding, SingleSequenceAttention, SmoothedLinear
from incong.verifier.network import VerifierNetwork

MAX_MEAN_PROBABILITY_ERROR = 0.06
_MAX_WEIGHT_CODE = 63
"""With 7-bit weights, the 16-bit sums of a CPU without VNNI cannot saturate, so every CPU gives the same scores."""
_MIN_QUANTIZED_SIZE = 32_768
_MAX_FILE_BYTES = 40_000_000
_SMOOTHING_PAIRS = 16
_CONTRIB_DOMAIN = "com.microsoft"


def export_network(network: VerifierNetwork, tokenizer: Any, pairs: Sequence[TextPair], directory: Path) -> float:
    """Write `network` and `tokenizer` to `directory`, and return the mean probability error on `pairs`.

    Raises:
        IncongError: If that error is above `MAX_MEAN_PROBABILITY_ERROR`.
    """
    network = copy.deepcopy(network).cpu().eval().requires_grad_(False)
    encoded = [encode_pair(pair, tokenizer) for pair in pairs]
    expected = network.predict(encoded)
    _replace_modules(network, encoded[:_SMOOTHING_PAIRS])
    model = _trace_graph(network, encoded[0])
    _quantize_matrices(model)
    directory.mkdir(parents=True, exist_ok=True)
    _save_graph(model, directory)
    tokenizer.save(str(directory / TOKENIZER_FILE), pretty=False)
    actual = OnnxCrossEncoder(directory).predict(pairs)
    errors = [
        (torch.tensor(first.logits).softmax(0) - torch.tensor(second.logits).softmax(0)).abs().max().item()
        for first, second in zip(expected, actual, strict=True)
    ]
    if not (error := float(np.mean(errors))) <= MAX_MEAN_PROBABILITY_ERROR:
        raise IncongError(
            f"The exported verifier's probabilities differ from the trained network's by {error:.3f} on average; "
            f"the limit is {MAX_MEAN_PROBABILITY_ERROR}."
        )
    return error


def _replace_modules(network: VerifierNetwork, encoded: Sequence[EncodedPair]) -> None:
    encoder = network.encoder
    linears = {
        name: module
        for name, module in encoder.named_modules()
        if isinstance(module, nn.Linear) and module.weight.numel() >= _MIN_QUANTIZED_SIZE
    }
    maxima = {name: torch.zeros(linear.in_features) for name, linear in linears.items()}

    def record_maxima(name: str, _: nn.Module, inputs: tuple[Tensor]) -> None:
        maxima[name] = maxima[name].maximum(inputs[0].abs().flatten(0, -2).amax(0))

    for name, linear in linears.items():
        linear.register_forward_pre_hook(partial(record_maxima, name))
    network.predict(encoded)
    for name, linear in linears.items():
        encoder.set_submodule(name, SmoothedLinear(linear, maxima[name].clone()))
    for name, module in list(encoder.named_modules()):
        if SingleSequenceAttention.can_replace(module):
            encoder.set_submodule(name, SingleSequenceAttention(module))
    encoder.set_input_embeddings(QuantizedEmbedding(encoder.get_input_embeddings().weight))


def _trace_graph(network: VerifierNetwork, sample: EncodedPair) -> onnx.ModelProto:
    buffer, input_names = io.BytesIO(), ["token_ids", "token_types"]
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.eval(),
            (torch.tensor(sample.token_ids)[None], torch.tensor(sample.token_types)[None]),
            buffer,  # type: ignore[arg-type]
            dynamo=False,
            input_names=input_names,
            output_names=["logits", "token_logits"],
            dynamic_axes={name: {1: "length"} for name in input_names},
            opset_version=20,
        )
    return onnx.load_model_from_string(buffer.getvalue())


def _quantize_matrices(model: onnx.ModelProto) -> None:
    """Store each large matrix as int8, and multiply by it with ONNX Runtime's int8 kernel."""
    graph, nodes = model.graph, []
    initializers = {tensor.name: tensor for tensor in graph.initializer}
    variable_names = {value.name for value in graph.input}
    for node in graph.node:
        if not variable_names.isdisjoint(node.input):
            variable_names.update(node.output)
        tensor = initializers.get(node.input[1]) if node.op_type == "MatMul" else None
        if tensor is None or len(tensor.dims) != 2 or np.prod(tensor.dims) < _MIN_QUANTIZED_SIZE:
            nodes.append(node)
            continue
        (inputs, _), (output,), scales_name = node.input, node.output, f"{tensor.name}.scales"
        if tensor.data_type == onnx.TensorProto.FLOAT:
            weight = numpy_helper.to_array(tensor)
            scales = np.abs(weight).max(0).clip(min=1e-8) / np.float32(_MAX_WEIGHT_CODE)
            tensor.CopyFrom(numpy_helper.from_array(np.rint(weight / scales).astype(np.int8), tensor.name))
            graph.initializer.append(numpy_helper.from_array(scales, scales_name))
        if inputs in variable_names:
            operands = [inputs, tensor.name, scales_name]
            nodes.append(helper.make_node("DynamicQuantizeMatMul", operands, [output], domain=_CONTRIB_DOMAIN))
        else:  # ONNX Runtime folds only standard operators, so that these run once, when the model loads.
            nodes += [
                helper.make_node("Cast", [tensor.name], [f"{output}.weight"], to=onnx.TensorProto.FLOAT),
                helper.make_node("MatMul", [inputs, f"{output}.weight"], [f"{output}.unscaled"]),
                helper.make_node("Mul", [f"{output}.unscaled", scales_name], [output]),
            ]
    nodes = copy.deepcopy(nodes)
    del graph.node[:]
    graph.node.extend(nodes)
    model.opset_import.append(helper.make_opsetid(_CONTRIB_DOMAIN, 1))


def _save_graph(model: onnx.ModelProto, directory: Path) -> None:
    """The int8 weights go to several files, each small enough for a git host."""
    for path in directory.glob("weights-*.bin"):
        path.unlink()
    file_index = file_bytes = 0
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.INT8:
            if file_bytes + len(tensor.raw_data) > _MAX_FILE_BYTES:
                file_index, file_bytes = file_index + 1, 0
            file_bytes += len(tensor.raw_data)
            external_data_helper.set_external_data(tensor, f"weights-{file_index}.bin")
    onnx.save_model(model, directory / GRAPH_FILE)
    for path in directory.glob("weights-*.bin"):
        path.chmod((directory / GRAPH_FILE).stat().st_mode)
