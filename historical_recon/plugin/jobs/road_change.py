from functools import partial

import numpy as np

from ...growth.dates import UNKNOWN
from ...growth.road_change import NetworkChange
from ...progress import Stage
from ...report.colours import date_colours
from ...report.road_change import road_change_page
from ...roads.identity import same_roads
from ..algorithm import Job, Results
from ..algorithms.road_change import AS_GIVEN
from ..call import Call
from ..epoch_years import EpochYears
from ..feedback import Feedback
from ..finding_styles import style_categories
from ..findings import Reports
from ..layer_lists import line_layers, reprojector_for
from ..road_results import ResultLayer
from ..table import INTEGER, REAL, TEXT, Column
from ..writing import Output


def capture(call: Call) -> Job:
    sources, names = zip(*line_layers(call, "INPUTS"), strict=True)
    epoch_years, scope = EpochYears(call, names), call.choice("VERDICTS")
    reprojectors = [reprojector_for(call, source, *sources) for source in sources]
    percentile, single_date = call.number("PERCENTILE"), call.flag("SINGLE_DATE")
    destination, reports = call.destination("OUTPUT"), Reports(call)

    def job(feedback: Feedback) -> Results:
        reports.check_packages()
        years, order = epoch_years.read(feedback)
        stages = [Stage.nth(feedback.stage(0, 0.6), number, len(order)) for number in range(len(order))]
        latest, epochs = ResultLayer.read(sources[order[-1]], stages[0]), []
        for number, stage in zip(order[:-1], stages[1:], strict=True):
            layer = ResultLayer.read(sources[number], stage)
            rows = same_roads(latest.segments, layer.segments, reprojectors[order[-1]])
            epochs.append(layer.verdicts().of_rows(rows))
            del layer  # before the next is read
        epochs = [epoch if scope == AS_GIVEN else epoch.clustered(scope) for epoch in (*epochs, latest.verdicts())]
        change = NetworkChange(latest.segments, years, epochs, percentile, single_date)
        figures = change.figures()
        style = style_categories("opened", date_colours(change.dates, years), UNKNOWN)
        output = Output(destination, latest.table(_columns(change)), style)
        results = reports.publish(figures, partial(road_change_page, figures, change), [output], feedback, 0.65)
        for row in figures["lengths"][: len(years)]:
            feedback.info(f"In {row['year']}: {row['km']:,.1f} km of today's {figures['common_km']:,.1f} km.")
        feedback.info(f"Only surviving roads are counted. The maps disagree on {figures['disagreeing_km']:,.1f} km.")
        return results

    return job


def _columns(change: NetworkChange) -> list[Column]:
    dates, known = change.dates, np.isfinite(change.mapped).any(axis=1)
    return [
        Column("opened", TEXT, dates.names()),
        Column("first_year", INTEGER, dates.first_year),
        Column("last_absent", INTEGER, dates.last_absent),
        *([Column("date_conf", REAL, change.likeliest[1])] if change.single_date else []),
        Column("disagree", INTEGER, np.where(known, change.disagree, np.nan)),
        Column("stratum", TEXT, change.strata.names),
        *(
            Column(f"on_{year}", INTEGER, verdicts)
            for year, verdicts in zip(change.years, change.mapped.T, strict=True)
        ),
    ]
