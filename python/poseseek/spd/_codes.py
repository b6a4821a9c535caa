"""The extension's enumerations, as the plain integers that are quickest to pass."""

import math

from poseseek._core.spd import Fault, Kind, Output, Pairing, Part

# A function of eigenvalues is (kind, floor, exponent).
Function = tuple[int, float, float]
IDENTITY = Kind.identity.value
LOG = Kind.log.value
EXP = Kind.exp.value
SQRT = Kind.sqrt.value
INVSQRT = Kind.invsqrt.value
POWER = Kind.power.value
NO_FLOOR = -math.inf

# The part of a square array that stands for the symmetric matrix.
LOWER = Part.lower.value
UPPER = Part.upper.value
MEAN = Part.mean.value

# The outputs wanted, as bits. The first three exclude each other.
MATRIX = Output.matrix.value
VECTOR = Output.vector.value
NORMS = Output.norms.value
VALUES = Output.values.value
VECTORS = Output.vectors.value
SORTED = Output.sorted.value

# A whitener W turns a matrix a into W a W. MATCHED pairs each matrix with a whitener of its own,
# CROSSED pairs every matrix with every whitener, and CROSSED_UPPER may skip the pairs that
# symmetry gives when the two stacks are the same.
MATCHED = Pairing.matched.value
CROSSED = Pairing.crossed.value
CROSSED_UPPER = Pairing.upper.value

# Why a matrix was refused.
NOT_FINITE = Fault.not_finite.value
DOMAIN = Fault.domain.value
OVERFLOW = Fault.overflow.value
NO_DERIVATIVE = Fault.no_derivative.value


def power_of(function: Function) -> float:
    """The exponent, for the kinds other than LOG and EXP."""
    return {IDENTITY: 1.0, SQRT: 0.5, INVSQRT: -0.5}.get(function[0], function[2])


def is_root(function: Function) -> bool:
    """Whether it is a positive, fractional power, which allows eigenvalues of 0 but not below."""
    return power_of(function) > 0 and not power_of(function).is_integer()
