"""What PyTorch is doing at the moment. It has no public way to ask, so its private ones are here.

The fast nodes work on NumPy views, which carry no graph, tangent or batch axis of vmap. They
serve only a plain forward pass and a plain first backward pass.
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

# Where a module keeps each kind of hook, and where PyTorch keeps those for all modules.
_HOOKS = [
    (f"_{kind}_hooks", f"_global_{kind}_hooks")
    for kind in ("forward", "forward_pre", "backward", "backward_pre")
]


def in_torch_func() -> bool:
    return torch._C._are_functorch_transforms_active()


def is_transformed() -> bool:
    """Whether this runs under `torch.func` or in forward mode."""
    return forward_ad._current_level >= 0 or in_torch_func()


def is_eager() -> bool:
    """Whether operations just run: nothing compiles, traces, transforms or recasts them."""
    is_captured = torch.compiler.is_compiling() or torch._C._get_tracing_state() is not None
    is_intercepted = is_captured or torch._C._len_torch_dispatch_stack() > 0
    return not (is_intercepted or is_transformed() or torch._C._is_any_autocast_enabled())


def is_recorded(x: Tensor) -> bool:
    """Whether an operation on x would become part of autograd's graph."""
    return x.requires_grad and torch.is_grad_enabled()


def is_altered(module: torch.nn.Module) -> bool:
    """Whether a hook expects to hear of this module's calls, or it has a `forward` of its own."""
    own, shared = vars(module), vars(torch.nn.modules.module)
    return "forward" in own or any(own[kind] or shared[everywhere] for kind, everywhere in _HOOKS)


def parametrisations(module: torch.nn.Module, name: str) -> Any:
    """The list of a tensor's parametrisations, or None. PyTorch's own lookup is slow."""
    lists = module._modules.get("parametrizations")
    return None if lists is None else lists._modules.get(name)


def is_cayley_map(step: Any) -> bool:
    """Whether a parametrisation is PyTorch's `orthogonal`, by the Cayley map and with a base."""
    is_orthogonal = type(step) is torch.nn.utils.parametrizations._Orthogonal
    return is_orthogonal and step.orthogonal_map.name == "cayley" and hasattr(step, "base")


def is_vectorized(tensor: Tensor) -> bool:
    """Whether it has the hidden batch axis of `vectorize=True` or `is_grads_batched=True`."""
    return torch._C._functorch.is_legacy_batchedtensor(tensor)


def is_plain_backward(grad: Tensor) -> bool:
    """In a backward pass, gradients are enabled only by `create_graph=True`."""
    return not (torch.is_grad_enabled() or is_transformed() or is_vectorized(grad))


def wants_first_gradient(ctx: Any) -> bool:
    """Whether the running backward pass will use the gradient of a node's first input.

    `needs_input_grad` only tells that some pass could. The input must not be a leaf.
    """
    if not ctx.needs_input_grad[0]:
        return False
    return in_torch_func() or bool(torch._C._will_engine_execute_node(ctx.next_functions[0][0]))
