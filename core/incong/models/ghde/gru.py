"""The final hidden states of an `nn.GRU` over packed texts.

On a CPU, torch's packed GRU allocates a gradient the size of the whole batch at every time step, and projects a word's
vector again at each occurrence. The recurrence here computes the same values without either cost.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence

from incong.models.ghde.packing import PackedTexts

_sigmoid_backward = torch.ops.aten.sigmoid_backward.grad_input
_tanh_backward = torch.ops.aten.tanh_backward.grad_input


def compute_final_states(gru: nn.GRU, inputs: Tensor, texts: PackedTexts, dtype: torch.dtype = torch.float32) -> Tensor:
    """Return the float32 final state of `gru` for each of `texts`, with matrix products in `dtype` on a CPU.

    `inputs` has one row for each distinct input of `texts`.
    """
    if inputs.device.type != "cpu":
        return run_native_gru(gru, inputs, texts)
    input_weight, hidden_weight, input_bias, hidden_bias = map(_negate_update_gate, gru.all_weights[0])
    projections = functional.linear(*(tensor.to(dtype) for tensor in (inputs, input_weight, input_bias)))
    states = _Recurrence.apply(projections, hidden_weight, hidden_bias, texts, torch.is_grad_enabled())
    return states.index_select(0, torch.as_tensor(texts.unsorted_indices))


def run_native_gru(gru: nn.GRU, inputs: Tensor, texts: PackedTexts) -> Tensor:
    """Return `compute_final_states(gru, inputs, texts)` through `nn.GRU.forward`, which is faster on a GPU."""
    steps = torch.as_tensor(texts.input_indices).split(texts.padded_batch_sizes.tolist())
    indices = torch.cat([step[:batch_size] for step, batch_size in zip(steps, texts.batch_sizes, strict=True)])
    sequence = PackedSequence(inputs[indices.to(inputs.device)], torch.as_tensor(texts.batch_sizes))
    return gru(sequence)[1][0][torch.as_tensor(texts.unsorted_indices, device=inputs.device)]


def _negate_update_gate(parameter: Any) -> Tensor:
    """Make the update gate weight the candidate state. It is then near 0, where bfloat16 is precise, not near 1."""
    reset, update, candidate = parameter.chunk(3)
    return torch.cat([reset, -update, candidate])


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, projections: Tensor, weight: Tensor, bias: Tensor, texts: PackedTexts, requires_grad: bool
    ) -> Tensor:
        size, dtype = weight.shape[1], projections.dtype
        weight, bias = weight.to(dtype), bias.to(dtype)
        state = torch.zeros(texts.padded_batch_sizes[0], size)
        final_states = torch.empty(texts.batch_sizes[0], size)
        ctx.weight, ctx.steps, ctx.input_count = weight, [], len(projections)
        batch_sizes = texts.batch_sizes.tolist()
        steps = torch.as_tensor(texts.input_indices).split(texts.padded_batch_sizes.tolist())
        for indices, batch_size, next_batch_size in zip(steps, batch_sizes, [*batch_sizes[1:], 0], strict=True):
            state = state[: len(indices)]
            previous_state = state.to(dtype, copy=True)
            hidden_projection = functional.linear(previous_state, weight, bias)
            input_projection = projections.index_select(0, indices)
            gates = (input_projection[:, : 2 * size] + hidden_projection[:, : 2 * size]).sigmoid_()
            hidden_term = hidden_projection[:, 2 * size :].contiguous()
            # tanh(x) = 2 sigmoid(2x) - 1, and sigmoid is several times faster on a CPU.
            candidate = torch.addcmul(input_projection[:, 2 * size :], gates[:, :size], hidden_term).float()
            candidate.mul_(2).sigmoid_().mul_(2).sub_(1)
            state.lerp_(candidate, gates[:, size:].float())
            finished_rows = slice(next_batch_size, batch_size)
            if next_batch_size < batch_size:
                final_states[finished_rows] = state[finished_rows]
            if requires_grad:
                ctx.steps.append((indices, previous_state, gates, hidden_term, candidate.to(dtype), finished_rows))
        return final_states

    @staticmethod
    def backward(ctx: Any, output_grad: Tensor) -> tuple[Tensor | None, ...]:
        size = output_grad.shape[1]
        projection_grad = torch.zeros(ctx.input_count, 3 * size)
        weight_grad, bias_grad = torch.zeros(3 * size, size), torch.zeros(3 * size)
        state_grad = torch.zeros(len(ctx.steps[0][0]), size)
        while ctx.steps:
            indices, previous_state, gates, hidden_term, candidate, finished_rows = ctx.steps.pop()
            state_grad[finished_rows] = output_grad[finished_rows]
            active_grad = state_grad[: len(indices)]
            reset, update = gates[:, :size], gates[:, size:]
            step_grad = active_grad.to(gates.dtype, copy=True)
            gate_grad = gates.new_empty(len(indices), 3 * size)
            reset_grad, update_grad, candidate_grad = gate_grad.split(size, dim=1)
            gated_grad = step_grad * update
            _tanh_backward(gated_grad, candidate, grad_input=candidate_grad)
            _sigmoid_backward(candidate_grad * hidden_term, reset, grad_input=reset_grad)
            _sigmoid_backward((candidate - previous_state).mul_(step_grad), update, grad_input=update_grad)
            projection_grad.index_add_(0, indices, gate_grad.float())
            candidate_grad.mul_(reset)
            weight_grad += gate_grad.T @ previous_state
            bias_grad += gate_grad.sum(0)
            active_grad += (gate_grad @ ctx.weight).sub_(gated_grad)
        return projection_grad.to(ctx.weight.dtype), weight_grad, bias_grad, None, None
