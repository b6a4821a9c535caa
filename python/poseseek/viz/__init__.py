"""The HTML pages, and Matplotlib plots (extra `plot`)."""

from poseseek.viz.ethogram import plot_ethogram
from poseseek.viz.groups import report_groups
from poseseek.viz.page import Report
from poseseek.viz.plots import plot_alignment, plot_distance, plot_strip
from poseseek.viz.reports import report
from poseseek.viz.viewer import view

__all__ = [
    "Report",
    "plot_alignment",
    "plot_distance",
    "plot_ethogram",
    "plot_strip",
    "report",
    "report_groups",
    "view",
]
