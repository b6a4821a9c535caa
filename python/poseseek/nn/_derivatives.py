"""A spectral function's derivatives of every order, for reverse mode, forward mode and vmap.

In the eigenbasis of x, the derivative of order k along E₁, …, Eₖ has the entries

    Σ f[λᵢ, λₐ, …, λⱼ] E₁[i, a] E₂[a, b] … Eₖ[z, j],

summed over a, …, z and over the orders of the directions (Daleckii and Krein). The eigenvectors
are never differentiated, so repeated eigenvalues do no harm. The inner product of this with G does
not change when G trades places with a direction. So each gradient of such a derivative is another
one, and one autograd node serves all orders.
"""

from collections.abc import Sequence
from itertools import permutations
from typing import Any

import torch
from torch import Tensor

from poseseek import spd
from poseseek.nn import _modes
from poseseek.nn._threads import threads_for
from poseseek.spd.spectral import Spectral


def symmetric(x: Tensor) -> Tensor:
    return x / 2 + x.mT / 2


def from_lower(x: Tensor) -> Tensor:
    """The symmetric matrices with x's lower triangles. A gradient passes through unchanged."""
    return x + (x.mT - x).triu(1).detach()


def of_eigenvalues(f: Spectral, values: Tensor) -> Tensor:
    values = values.clamp(min=f.floor)
    return (
        values.log() if f.name == "logm" else values.exp() if f.name == "expm" else values**f.power
    )


def composed(f: Spectral, values: Tensor, vectors: Tensor) -> Tensor:
    return (vectors * of_eigenvalues(f, values).unsqueeze(-2) @ vectors.mT).to(vectors.dtype)


def derivative(f: Spectral, on_kernels: bool, x: Tensor, *directions: Tensor) -> Tensor:
    """f(x), differentiated once along each direction. All have equally many axes, and broadcast."""
    for at, direction in enumerate(directions):
        if _modes.is_vectorized(direction):
            # A custom node would lose its graph on such a tensor. The result is linear in each
            # direction, so it is found for the unit matrices, and combined by ordinary operations.
            n, others = x.shape[-1], directions[:at] + directions[at + 1 :]
            units = torch.eye(n * n).to(x).reshape(n * n, *[1] * (x.ndim - 2), n, n)
            each = derivative(f, on_kernels, x[None], units, *(other[None] for other in others))
            row = direction.reshape(*direction.shape[:-2], 1, n * n)
            combined = row @ each.reshape(*each.shape[:-2], n * n).movedim(0, -2)
            return combined.reshape(*combined.shape[:-2], n, n)
    # The view makes x no leaf, which wants_first_gradient needs.
    x = x if _modes.in_torch_func() else x.view_as(x)
    result: Tensor = _Derivative.apply(x, f, on_kernels, *directions)  # type: ignore[no-untyped-call]
    return result


def _in_eigenbasis(table: Tensor, places: Tensor, directions: Sequence[Tensor]) -> Tensor:
    """The sum above. It goes row by row, which takes n times less memory."""
    order = len(directions)
    if order == 1:
        return table[..., places] * directions[0]
    rows = []
    for row, row_places in enumerate(places):
        differences, total = table[..., row_places], table.new_zeros(())
        for chain in permutations(range(order)):
            if chain[0] < chain[-1]:  # the reversed chain gives the transpose
                operands = [differences, [..., *range(order)]]
                operands += [directions[chain[0]][..., row, :], [..., 0]]
                for axis, link in enumerate(chain[1:]):
                    operands += [directions[link], [..., axis, axis + 1]]
                total = total + torch.einsum(*operands, [..., order - 1])
        rows.append(total)
    half = torch.stack(rows, -2)
    return half + half.mT


def _batch_first(tensors: Sequence[Tensor], axes: Sequence[int | None]) -> list[Tensor]:
    return [
        tensor[None] if axis is None else tensor.movedim(axis, 0)
        for tensor, axis in zip(tensors, axes, strict=True)
    ]


class _Derivative(torch.autograd.Function):
    @staticmethod
    def forward(x: Tensor, f: Spectral, on_kernels: bool, *directions: Tensor) -> Tensor:
        if not x.numel():
            return sum(directions, x.clone())
        if not on_kernels:
            values, vectors = torch.linalg.eigh(symmetric(x))
            if not directions:
                return composed(f, values, vectors)
        elif not directions:
            return torch.from_numpy(f.apply(x.numpy(force=True), False, False, threads_for(x))[0])
        else:
            decomposition = spd.eigh(symmetric(x).numpy(force=True), threads=threads_for(x))
            values, vectors = map(torch.from_numpy, decomposition)
        table, places = (
            torch.from_numpy(array).to(x.device)
            for array in f.divided_differences(values.numpy(force=True), len(directions))
        )
        with torch.autocast("cpu", enabled=False):
            turned = [vectors.mT @ symmetric(direction) @ vectors for direction in directions]
            return symmetric(vectors @ _in_eigenbasis(table, places, turned) @ vectors.mT)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        x, ctx.f, ctx.on_kernels, *directions = inputs
        ctx.save_for_backward(x, *directions)
        ctx.save_for_forward(x, *directions)
        ctx.set_materialize_grads(False)

    @staticmethod
    def _along(ctx: Any, new: Tensor, replacing: int | None = None) -> Tensor:
        """The node's derivative with one more direction, or with one of its own replaced."""
        x, *directions = ctx.saved_tensors
        kept = (direction for at, direction in enumerate(directions) if at != replacing)
        return derivative(ctx.f, ctx.on_kernels, x, *kept, new)

    @staticmethod
    def backward(ctx: Any, grad: Tensor | None) -> tuple[Tensor | None, ...]:
        if grad is None:
            return (None,) * len(ctx.needs_input_grad)
        # `hvp` does not use the gradient by x, which would cost a third derivative.
        by_x = _Derivative._along(ctx, grad) if _modes.wants_first_gradient(ctx) else None
        by_directions = (
            _Derivative._along(ctx, grad, at) if needed else None
            for at, needed in enumerate(ctx.needs_input_grad[3:])
        )
        return by_x, None, None, *by_directions

    @staticmethod
    def jvp(ctx: Any, *tangents: Tensor | None) -> Tensor:
        of_x, _, _, *of_directions = tangents
        changes = [(None, of_x), *enumerate(of_directions)]
        return _sum([_Derivative._along(ctx, new, at) for at, new in changes if new is not None])

    @staticmethod
    def vmap(
        info: Any, axes: Any, x: Tensor, f: Spectral, on_kernels: bool, *directions: Tensor
    ) -> tuple[Tensor, int]:
        return derivative(f, on_kernels, *_batch_first([x, *directions], [axes[0], *axes[3:]])), 0


def _sum(terms: Sequence[Tensor]) -> Tensor:
    if not _modes.in_torch_func():
        return sum(terms[1:], terms[0])
    result: Tensor = _Sum.apply(*terms) if len(terms) > 1 else terms[0]  # type: ignore[no-untyped-call]
    return result


class _Sum(torch.autograd.Function):
    """Within a node's `jvp`, an outer `jacfwd` sees custom nodes only. To it, `+` is constant."""

    @staticmethod
    def forward(*terms: Tensor) -> Tensor:
        return sum(terms[1:], terms[0])

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        pass

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, ...]:
        return (grad,) * len(ctx.needs_input_grad)

    @staticmethod
    def jvp(ctx: Any, *tangents: Tensor) -> Tensor:
        return _sum(tangents)

    @staticmethod
    def vmap(info: Any, axes: Any, *terms: Tensor) -> tuple[Tensor, int]:
        return _sum(_batch_first(terms, axes)), 0
