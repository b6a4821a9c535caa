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
