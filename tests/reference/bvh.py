"""Forward kinematics with matrices, a frame at a time."""

import numpy as np


def _rotation(axis, degrees):
    c, s = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array(
        {
            "X": [[1, 0, 0], [0, c, -s], [0, s, c]],
            "Y": [[c, 0, s], [0, 1, 0], [-s, 0, c]],
            "Z": [[c, -s, 0], [s, c, 0], [0, 0, 1]],
        }[axis]
    )


def chain_positions(offsets, channels, values):
    """The joints of a chain, in which each hangs from the one before."""
    remaining, world, positions = iter(values), np.eye(4), []
    for offset, names in zip(offsets, channels, strict=True):
        local = np.eye(4)
        local[:3, 3] = offset
        for name in names:
            if name.endswith("position"):
                local["XYZ".index(name[0]), 3] = next(remaining)
            else:
                local[:3, :3] = local[:3, :3] @ _rotation(name[0], next(remaining))
        world = world @ local
        positions.append(world[:3, 3])
    return np.array(positions)
