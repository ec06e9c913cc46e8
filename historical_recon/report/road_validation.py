"""The page of a road validation."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..arrays import Flags, Floats, Integers
from ..progress import Progress
from ..roads.results import PER_SHEET, WHOLE_AREA
from ..roads.strata import ALL, LONG, SHORT
from ..validation.accuracy import Figures
from ..validation.road_validation import BUILT_UP, Validation
from .charts import Axes, Figure, chart, legend_below, panels, shortened
from .colours import BLUE, GREEN, GREY, INK, ORANGE, OUTCOMES, PALE, SERIES, period_colours
from .maps import draw_lines, draw_shaded_lines, map_panels, usual_range
from .page import drawn_in_turn, figure, render_page
from .patches import GAP_PIXELS, Patches, decile_sample

PATCHES_PER_DECILE, DECILE_PIXELS, ERROR_PIXELS, ERRORS_PER_ROW = 9, 128, 320, 4
Curve = Mapping[str, Floats]


def validation_page(
    figures: Figures, validation: Validation, patches: Patches | None, provenance: str, progress: Progress
) -> str:
    main, score, errors = figures["references"][0], validation.verdicts.score, validation.worst_errors()
    truth, scored = validation.references[0].truth, np.isfinite(score).any()
    ranked, by_threshold = np.isfinite(figures["auc"]), figures["built_up_thresholds"]
    used, agreement = validation.used(validation.references[0]), figures["labels_against_built_up"]
    pictures = drawn_in_turn(
        progress,
        outcomes=lambda: _outcome_map(validation),
        scores=lambda: scored and _score_map(validation),
        distributions=lambda: scored and _distributions(score, truth, validation.strata.of(used), "Score"),
        curves=lambda: ranked and _curves(main["curves"], main["strata"][0]["by_count"]["baseline_f1"], "score"),
        methods=lambda: ranked and main["methods"] and _method_curves(main["methods"]),
        built_up=lambda: scored and by_threshold and _built_up_curves(by_threshold, validation),
        sheets=lambda: scored and by_threshold and len(validation.sheets) > 1 and _spread_by_sheet(by_threshold),
        fractions=lambda: (
            agreement and _distributions(validation.built_up, truth, validation.strata.of(used), "Built-up fraction")
        ),
        fraction_curves=lambda: (
            agreement and _curves({row["name"]: row["curve"] for row in agreement}, np.nan, "built-up fraction")
        ),
        clusters=lambda: validation.clusterings and _cluster_maps(validation),
        deciles=lambda: patches and scored and _deciles(patches, np.where(validation.judged, score, np.nan)),
        errors=lambda: patches and len(errors) and _error_patches(patches, errors),
    )
    return render_page(
        "road_validation.html", **figures, BUILT_UP=BUILT_UP, pictures=pictures, patches=patches, provenance=provenance
    )


@chart("png")
def _outcome_map(canvas: Figure, validation: Validation) -> None:
    lines, outcomes = validation.segments.in_metres, validation.outcomes()
    (axes,) = map_panels(canvas, lines.points)
    compared = outcomes.astype(bool)
    draw_lines(axes, lines, [(~compared, PALE)])
    weight = 1 if compared.mean() > 0.3 else 2.5
    draw_lines(axes, lines, [(outcomes == name, colour) for name, colour in OUTCOMES.items()], weight)
    legend_below(canvas, OUTCOMES | {"not compared": PALE})


@chart("png")
def _score_map(canvas: Figure, validation: Validation) -> None:
    lines, score = validation.segments.in_metres, validation.verdicts.score
    (axes,) = map_panels(canvas, lines.points)
    canvas.colorbar(draw_shaded_lines(axes, lines, score, usual_range(score)), ax=axes, label="Score", shrink=0.6)


@chart("png")
def _cluster_maps(canvas: Figure, validation: Validation) -> None:
    lines, clusterings = validation.segments.in_metres, validation.clusterings
    by_sheet, by_area = (clusterings[scope].historical for scope in (PER_SHEET, WHOLE_AREA))
    agreement, silhouette = map_panels(canvas, lines.points, 2, 2)
    classes = {
        "later in both": ((by_sheet == 0) & (by_area == 0), PALE),
        "old in both": ((by_sheet == 1) & (by_area == 1), INK),
        "old per sheet only": (by_sheet > by_area, ORANGE),
        "old over the whole area only": (by_sheet < by_area, BLUE),
    }
    draw_lines(agreement, lines, classes.values())
    scale = draw_shaded_lines(silhouette, lines, clusterings[PER_SHEET].confidence, (0, 1))
    canvas.colorbar(scale, ax=silhouette, label="Silhouette, per sheet", shrink=0.6)
    legend_below(canvas, {name: colour for name, (_, colour) in classes.items()})


@chart()
def _distributions(
    canvas: Figure, values: Floats | None, truth: Floats, strata: Mapping[str, Flags], title: str
) -> None:
    known = np.isfinite(values := np.asarray(values))
    bins = np.histogram_bin_edges(values[known & strata[ALL]], 20)
    for axes, (name, members) in zip(panels(canvas, 3, 3, 2.4, sharex=True), strata.items(), strict=True):
        for label, colour in ((0, BLUE), (1, ORANGE)):
            counts = np.histogram(values[known & members & (truth == label)], bins)[0]
            axes.stairs(counts, bins, fill=True, facecolor=f"{colour}55", edgecolor=colour, linewidth=1.2)
        axes.set(title=f"{name.capitalize()} roads", xlabel=title, ylabel="Segments" * (name == ALL))
        axes.locator_params(axis="x", nbins=4)
    legend_below(canvas, {"later in the reference": BLUE, "old in the reference": ORANGE})


def _roc(axes: Axes, curve: Curve, colour: str, width: float = 1.5) -> None:
    axes.plot(curve["false_positive_rate"], curve["true_positive_rate"], color=colour, linewidth=width)


def _roc_frame(axes: Axes, title: str) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    axes.set(title=title, xlabel="False positive rate", ylabel="True positive rate", aspect="equal")


@chart()
def _curves(canvas: Figure, curves: Mapping[str, Curve], baseline: float, subject: str) -> None:
    roc, f1 = panels(canvas, 2, 2, 3.4)
    colours = dict(zip(curves, (INK, BLUE, GREEN), strict=True))
    for name, curve in curves.items():
        _roc(roc, curve, colours[name])
        f1.plot(curve["threshold"][1:], curve["f1"][1:], color=colours[name])
    _roc_frame(roc, "ROC")
    f1.axhline(baseline, color=GREY, linestyle=":", linewidth=1)
    f1.set(title="F1 against threshold", xlabel=f"Least {subject} of an old road", ylabel="F1", ylim=(0, 1.02))
    legend_below(canvas, {f"{name} roads": colour for name, colour in colours.items()})


@chart()
def _method_curves(canvas: Figure, methods: Sequence[Figures]) -> None:
    roc, bars = panels(canvas, 2, 2, 3.4)
    colours = [SERIES[number % len(SERIES)] for number in range(len(methods))]
    for number, (method, colour) in enumerate(zip(methods, colours, strict=True)):
        _roc(roc, method["curve"], colour)
        for place, name in enumerate(("f1", "auc")):
            at, width = place + 0.8 * ((number + 0.5) / len(methods) - 0.5), 0.7 / len(methods)
            bars.bar(at, method["by_count"][name], width, color=colour)
            bars.plot([at, at], method["by_count"][f"{name}_interval"], color="black", linewidth=1)
    _roc_frame(roc, "ROC")
    bars.plot([-0.45, 0.45], [methods[0]["by_count"]["baseline_f1"]] * 2, color="black", linestyle=":", linewidth=1)
    bars.set(title="With 95% intervals", xticks=[0, 1], xticklabels=["F1", "AUC"], ylim=(0, 1.02))
    legend_below(canvas, dict(zip(shortened((method["name"] for method in methods), 48), colours, strict=True)), 2)


@chart()
def _built_up_curves(canvas: Figure, by_threshold: Sequence[Figures], validation: Validation) -> None:
    colours, every = period_colours(len(by_threshold)), panels(canvas, 6, 3, 2.8)
    for curve in validation.sheet_curves(by_threshold[0]["threshold"]):
        _roc(every[0], curve, PALE, 0.6)
    for roc, f1, stratum in zip(every[:3], every[3:], (ALL, SHORT, LONG), strict=True):
        for row, colour in zip(by_threshold, colours, strict=True):
            curve = row["curves"][stratum]
            _roc(roc, curve, colour)
            f1.plot(curve["threshold"][1:], curve["f1"][1:], color=colour)
        _roc_frame(roc, f"{stratum.capitalize()} roads")
        f1.set(xlabel="Least score of an old road", ylabel="F1", ylim=(0, 1.02))
        f1.locator_params(axis="x", nbins=4)
    names = [f"over {row['threshold']:.0%} built up" for row in by_threshold]
    legend_below(canvas, dict(zip(names, colours, strict=True)))


@chart()
def _spread_by_sheet(canvas: Figure, by_threshold: Sequence[Figures]) -> None:
    measures = {"auc": "AUC", "best_f1": "Best F1", "best_threshold": "Score with the best F1"}
    for axes, (measure, title) in zip(panels(canvas, 3, 3, 2.8), measures.items(), strict=True):
        for stratum, colour, nudge in ((SHORT, BLUE, -0.17), (LONG, GREEN, 0.17)):
            for place, row in enumerate(by_threshold):
                values = [sheet[measure] for sheet in row["sheets"] if sheet["stratum"] == stratum]
                axes.plot([place + nudge] * len(values), values, "_", color=colour, alpha=0.6)
        axes.set_xticks(range(len(by_threshold)), [f"{row['threshold']:.0%}" for row in by_threshold])
        axes.set(title=title, xlabel="Built-up threshold")
    legend_below(canvas, {"short roads": BLUE, "long roads": GREEN})


@chart("jpeg")
def _deciles(canvas: Figure, patches: Patches, score: Floats) -> None:
    table, ranges = decile_sample(score, PATCHES_PER_DECILE)
    (axes,) = panels(canvas, 1, 1, 0.9 * len(table))
    patches.draw(axes, table, DECILE_PIXELS)
    names = [f"{figure(low)} to\n{figure(high)}" for low, high in ranges]
    axes.set_yticks((np.arange(len(table)) + 0.5) * (DECILE_PIXELS + GAP_PIXELS), names)
    axes.tick_params(length=0)


@chart("jpeg")
def _error_patches(canvas: Figure, patches: Patches, errors: Integers) -> None:
    table = np.split(errors, range(ERRORS_PER_ROW, len(errors), ERRORS_PER_ROW))
    (axes,) = panels(canvas, 1, 1, 2.2 * len(table))
    patches.draw(axes, table, ERROR_PIXELS)
    for number, segment in enumerate(errors):
        top, left = np.array(divmod(number, ERRORS_PER_ROW)) * (ERROR_PIXELS + GAP_PIXELS) + 10
        text = f"{number + 1}: false {'old' if patches.verdicts.historical[segment] else 'later'}"
        axes.text(left, top, text, va="top", bbox={"facecolor": "white", "edgecolor": "none", "pad": 2})
