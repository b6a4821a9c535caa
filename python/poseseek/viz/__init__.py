"""The HTML report, and Matplotlib plots (extra `plot`)."""

from poseseek.viz.page import Report, report
from poseseek.viz.plots import plot_alignment, plot_distance, plot_strip

__all__ = ["Report", "plot_alignment", "plot_distance", "plot_strip", "report"]
