"""The extension's enumerations, as the plain integers that are quickest to pass."""

import math

# A function of eigenvalues is (kind, floor, exponent).
Function = tuple[int, float, float]
IDENTITY, LOG, EXP, SQRT, INVSQRT, POWER = range(6)
NO_FLOOR = -math.inf

# The part of a square array that stands for the symmetric matrix.
LOWER, UPPER, MEAN = range(3)

# The outputs wanted, as bits. The first three exclude each other.
MATRIX, VECTOR, NORMS, VALUES, VECTORS, SORTED = (1 << bit for bit in range(6))

# How matrices meet whiteners.
MATCHED, CROSSED, CROSSED_UPPER = range(3)

NOT_FINITE, DOMAIN, OVERFLOW, NO_DERIVATIVE = range(4)


def power_of(function: Function) -> float:
    """The exponent, for the kinds other than LOG and EXP."""
    return {IDENTITY: 1.0, SQRT: 0.5, INVSQRT: -0.5}.get(function[0], function[2])


def is_root(function: Function) -> bool:
    """Whether it takes a semidefinite matrix, but no indefinite one."""
    return power_of(function) > 0 and not power_of(function).is_integer()
