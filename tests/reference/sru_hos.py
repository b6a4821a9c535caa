"""SRU-HOS-NET in plain PyTorch, with the five states of each cell written out.

The derivative of `torch.linalg.eigh` is NaN at tied eigenvalues, which are the normal case here,
so spectral functions have the usual backward pass by divided differences.
"""

import math

import torch

DECAYS = (0, 0.25, 0.5, 0.9, 0.99)


class Spectral(torch.autograd.Function):
    @staticmethod
    def forward(context, matrices, floor, logarithm):
        values, vectors = torch.linalg.eigh(matrices)
        mapped = values.clamp(min=floor)
        slopes = (values > floor) / mapped if logarithm else (values > floor).to(values.dtype)
        mapped = mapped.log() if logarithm else mapped
        context.save_for_backward(values, vectors, mapped, slopes)
        return (vectors * mapped[..., None, :]) @ vectors.mT

    @staticmethod
    def backward(context, gradient):
        values, vectors, mapped, slopes = context.saved_tensors
        gaps = values[..., :, None] - values[..., None, :]
        tied = gaps.abs() <= torch.finfo(gaps.dtype).eps ** 0.5 * values[..., None].abs()
        rises = mapped[..., :, None] - mapped[..., None, :]
        differences = torch.where(tied, slopes[..., None], rises / gaps)
        inner = vectors.mT @ (gradient + gradient.mT) @ vectors / 2
        return vectors @ (differences * inner) @ vectors.mT, None, None


def vl(matrices, floor):
    rows, columns = torch.triu_indices(*matrices.shape[-2:])
    entries = Spectral.apply(matrices, floor, True)[..., rows, columns]
    return torch.where(rows == columns, entries, entries * math.sqrt(2))


def covariance(samples):
    centred = samples - samples.mean(-2, keepdim=True)
    return centred.mT @ centred / samples.shape[-2]


def embedding(spread, mean):
    extended = torch.nn.functional.pad(mean, (0, 1), value=1)
    padded = torch.nn.functional.pad(spread, (0, 1, 0, 1))
    return padded + extended[..., :, None] * extended[..., None, :]


def shares(weights):
    return weights**2 / (weights**2).sum()


def cell(inputs, blend, recall, output, matrix, floor):
    decays = inputs[0].new_tensor(DECAYS).reshape(-1, 1, 1, 1, 1)
    states = inputs[0].new_zeros(len(DECAYS), *inputs[0].shape)
    kept, taken = shares(blend)
    for statistic in inputs:
        recalled = torch.tensordot(shares(recall), states, 1)
        fresh = Spectral.apply(kept * recalled + taken * statistic, floor, False)
        states = torch.lerp(fresh, states, decays)
    return matrix @ torch.tensordot(shares(output), states, 1) @ matrix.T


def representation(fingers, parameters, design):
    """(clips, 5, frames, 4, 3) to (clips, features)."""
    frames, (t1, t2) = design.frames, design.lookbacks
    if design.concatenate:
        mirrored = fingers[..., [1, 0, 1, 2, 3, 2], :]
        fingers = torch.cat([mirrored[..., shift : shift + 4, :] for shift in range(3)], -1)
    recent = (torch.arange(frames)[:, None] + torch.arange(-t1, 1)).clamp(min=0)
    samples = fingers[:, :, recent].flatten(3, 4)
    h1 = embedding(covariance(samples), samples.mean(-2))
    logs = vl(h1, design.floors[0]) if 2 in design.orders else None

    def statistic(order, t):
        return h1[:, :, t] if order == 1 else covariance(logs[:, :, max(t - t2, 0) : t + 1])

    results = []
    for span, (part, parts) in enumerate([(0, 1), (0, 2), (1, 2), (0, 3), (1, 3), (2, 3)]):
        times = range(frames * part // parts, frames * (part + 1) // parts)
        outputs = [
            cell(
                [statistic(order, t) for t in times[:: -design.strides[order - 1]][::-1]],
                *(parameters[f"{n}{order}"][span] for n in ("blend", "recall", "output", "matrix")),
                design.floors[order - 1],
            )
            for order in design.orders
        ]
        if len(outputs) == 2:
            outputs = [embedding(outputs[1], vl(outputs[0], design.floors[0]))]
        results.append(vl(outputs[0], design.floors[design.orders[-1] - 1]))
    return torch.stack(results, 2).flatten(1)
