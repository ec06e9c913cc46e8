"""How right the road methods are. Name sections to run only those."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import permutations, product
from unittest.mock import patch

import numpy as np

from historical_recon.roads.adaptive import panel
from historical_recon.roads.adaptive.method import AdaptiveMethod
from historical_recon.roads.adaptive.scale import View, best_views
from historical_recon.roads.adaptive.tuning import Tuning
from historical_recon.roads.clustering import EVEN_ODDS
from historical_recon.roads.indicator import PaperMethod
from synthetic.styles import STYLES

from .road_cases import MAPS, Labelled, Outcome, generated_case, labelled_cases, real_case
from .tables import heading, row

ADAPTIVE, PAPER = AdaptiveMethod(), PaperMethod()
FIGURES = ("F1", "F1 by length", "AUC")


def sheet_row(title: str, outcomes: Iterable[Outcome]) -> None:
    figures = np.array([outcome.figures() for outcome in outcomes])
    row(title, *figures[:, 0], figures[:, 0].mean(), figures[:, 2].mean())


def under_tunings(case: Labelled, tunings: Sequence[Tuning]) -> list[Outcome]:
    """The search for the sheet's scale is slow and no constant changes it, so it runs once."""
    with patch.object(panel, "best_views", side_effect=cache_first(best_views)):
        return [case.outcome(AdaptiveMethod(tuning=tuning)) for tuning in tunings]


def cache_first(search: Callable[..., list[View]]) -> Callable[..., list[View]]:
    found: list[View] = []

    def once(*arguments: object) -> list[View]:
        found[:] = found or search(*arguments)
        return list(found)

    return once


def methods(cases: Sequence[Labelled]) -> None:
    heading("Both methods, with 95% bootstrap intervals", "Method", "Sheet", *FIGURES)
    paper = [case.outcome(PAPER) for case in cases]
    all_old = [replace(one, score=np.ones_like(one.score), historical=np.ones_like(one.score)) for one in paper]
    adaptive = [case.outcome(ADAPTIVE) for case in cases]
    for title, outcomes in (("adaptive", adaptive), ("paper", paper), ("every road is old", all_old)):
        figures, samples = (
            [one.figures() for one in outcomes],
            [one.resampled(seed) for seed, one in enumerate(outcomes)],
        )
        names = [*(case.name for case in cases), "mean"]
        for name, values, sample in zip(
            names, [*figures, np.mean(figures, 0)], [*samples, np.mean(samples, 0)], strict=True
        ):
            low, high = np.quantile(sample, [0.025, 0.975], axis=0)
            row(title, name, *(f"{values[i]:.3f} ({low[i]:.2f} to {high[i]:.2f})" for i in range(len(FIGURES))))
    heading("How often a verdict is right", "Adaptive confidence", "Segments", "Right")
    score, truth = (np.concatenate([getattr(one, name) for one in adaptive]) for name in ("score", "truth"))
    confidence = np.maximum(score, 1 - score)
    for least, most in ((0.5, 0.7), (0.7, 0.9), (0.9, 0.97), (0.97, 1)):
        chosen = (confidence >= least) & ((confidence < most) | (most == 1))
        row(f"{least} to {most}", str(chosen.sum()), f"{np.mean((score >= EVEN_ODDS)[chosen] == truth[chosen]):.0%}")


def steps(cases: Sequence[Labelled]) -> None:
    heading("F1, step by step", "Step", *(case.name for case in cases), "Mean F1", "Mean AUC")
    tunings = {"+ the network": Tuning()}
    for title, change in (
        ("+ one road per drawn road", {"network_weight": 0}),
        ("+ the sheet's own symbol", {"exclusive": False}),
        ("+ alignment", {"learned_share": 0}),
        ("road finder, traced along strokes", {"align": False}),
    ):
        tunings = {title: replace(next(iter(tunings.values())), **change), **tunings}
    outcomes = zip(*(under_tunings(case, list(tunings.values())) for case in cases), strict=True)
    for title, by_sheet in zip(tunings, outcomes, strict=True):
        sheet_row(title, by_sheet)


def robustness(cases: Sequence[Labelled]) -> None:
    heading("F1 under changes", "Change", *(case.name for case in cases), "Mean F1", "Mean AUC")
    for title, east, north in (("none", 0, 0), ("roads 100 m east", 100, 0), ("roads 100 m south-west", -71, -71)):
        sheet_row(title, (case.shifted(east, north).outcome(ADAPTIVE) for case in cases))
    sheet_row("half the resolution", (case.halved().outcome(ADAPTIVE) for case in cases))
    taught = (Outcome.joined([case.taught(half).outcome(ADAPTIVE) for half in (0, 1)]) for case in cases)
    sheet_row("each half of the labels judged with the other as LABELS", taught)


def wrong_sheets(cases: Sequence[Labelled]) -> None:
    heading("Roads on the wrong sheet", "Roads", "On the sheet", "Length with a verdict")
    for roads, sheet in permutations(cases, 2):
        score, lengths = roads.moved_onto(sheet).scores(ADAPTIVE)
        row(roads.name, sheet.name, f"{lengths[np.isfinite(score)].sum() / lengths.sum():.0%}")
    heading("Sheets with no labels", "Unlabelled sheet", "Historical, of the length with a verdict")
    for name in sorted({folder.name for folder in MAPS.iterdir()} - {case.name for case in cases}):
        score, lengths = real_case(name).scores(ADAPTIVE)
        row(name, f"{lengths[score >= EVEN_ODDS].sum() / lengths[np.isfinite(score)].sum():.1%}")


def left_out(cases: Sequence[Labelled]) -> None:
    """Each sheet's figures with the constants that are best on the other three."""
    grid = [
        Tuning(vote_weight=votes, finder_bias=bias, learned_share=share)
        for votes, bias, share in product((0.7, 1.0, 1.5), (2.0, 2.5, 3.0), (0.4, 0.6, 0.8))
    ]
    figures = np.array([[one.figures() for one in under_tunings(case, grid)] for case in cases]).swapaxes(0, 1)
    heading("Constants chosen on the other sheets", "Left out", "Vote weight, finder bias, learned share", *FIGURES)
    results = []
    for index, case in enumerate(cases):
        best = int(np.delete(figures[..., 0], index, axis=1).mean(axis=1).argmax())
        results.append(figures[best, index])
        row(case.name, f"{grid[best].vote_weight}, {grid[best].finder_bias}, {grid[best].learned_share}", *results[-1])
    row("mean", "", *np.mean(results, axis=0))
    print(
        f"\nMean F1 over the grid: {figures[..., 0].mean(axis=1).min():.3f} to {figures[..., 0].mean(axis=1).max():.3f}"
    )


def generated(_: Sequence[Labelled]) -> None:
    heading("Generated sheets", "Generated style", "Adaptive F1", "Adaptive AUC", "Paper F1", "Paper AUC")
    for seed, style in enumerate(STYLES, start=100):
        case = generated_case(style, seed)
        row(style, *case.outcome(ADAPTIVE).figures()[::2], *case.outcome(PAPER).figures()[::2])


USUAL: list[Callable[[Sequence[Labelled]], None]] = [methods, steps, robustness, wrong_sheets, generated]

if __name__ == "__main__":
    sections = {section.__name__: section for section in (*USUAL, left_out)}
    labelled = labelled_cases()
    for section in [sections[name] for name in sys.argv[1:]] or USUAL:
        if labelled or section is generated:
            section(labelled)
        else:
            print(f"Skipping {section.__name__}: the labelled sheets in {MAPS} are absent.")
