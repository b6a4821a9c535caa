"""Frames of a BVH, C3D or TRC file, as a file of that format.

An excerpt is the file's own header and rows with new counts. Nothing is converted, so it keeps
what poseseek does not read, and opens wherever the whole file does.
"""
