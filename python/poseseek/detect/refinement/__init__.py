"""Improving a search's result, from how its matches resemble one another and from marks."""

from poseseek.detect.refinement.rounds import refine as refine
