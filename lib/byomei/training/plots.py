"""Plots of the figures that `evaluation.evaluate` returns."""

from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure


def precision_recall_plot(figures: Mapping[str, Any]) -> Figure:
    figure, axes = _unit_square(f"Precision and recall, {figures['records']:,} records", "recall", "precision")
    if points := figures["precision_recall"]:
        axes.plot([point["recall"] for point in points], [point["precision"] for point in points])
        best = max(points, key=lambda point: point["f1"])
        for point, marker, label in ((points[-1], "o", "all stored codes"), (best, "*", "best F1")):
            label = f"{label}: F1 {point['f1']:.3f} at threshold {point['threshold']:.3f}"
            axes.plot(point["recall"], point["precision"], marker, markersize=9, label=label)
        axes.legend(loc="lower left")
    return figure


def calibration_plot(figures: Mapping[str, Any]) -> Figure:
    title = f"Calibration, error {figures['calibration_error']:.3f}"
    figure, axes = _unit_square(title, "mean probability", "share of codes that are right")
    points = [(part["probability"], part["share_right"]) for part in figures["calibration"]]
    axes.plot([0, 1], [0, 1], "--", color="grey", label="perfect")
    axes.plot(*zip(*points, strict=True), "o-", label="bins, with their number of codes")
    for point, part in zip(points, figures["calibration"], strict=True):
        offset = (0, 8 if part["share_right"] < 0.5 else -16)
        axes.annotate(f"{part['codes']:,}", point, xytext=offset, textcoords="offset points", ha="center")
    axes.legend(loc="best")
    return figure


def _unit_square(title: str, xlabel: str, ylabel: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5.5, 5.5), dpi=120, layout="constrained")
    axes = figure.add_subplot(title=title, xlabel=xlabel, ylabel=ylabel, xlim=(0, 1.03), ylim=(-0.03, 1.03))
    axes.grid(alpha=0.3)
    return figure, axes
