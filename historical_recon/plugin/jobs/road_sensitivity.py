from functools import partial

from ...numerals import read_list
from ...report.sensitivity import sensitivity_page
from ...roads.scoring import Atlas
from ...roads.sheets import open_sheets
from ...validation.sensitivity import parameter_sets, sweep
from ..algorithm import Job, Results
from ..algorithms.road_sensitivity import SWEPT
from ..call import Call
from ..feedback import Feedback
from ..finding_styles import style_shares
from ..findings import Reports
from ..layer_lists import reprojector_for
from ..road_layer import RoadOptions, read_road_layer
from ..table import REAL, Column
from ..writing import Output


def capture(call: Call) -> Job:
    source, maps, most = call.lines("ROADS"), call.rasters("MAPS"), call.integer("MOST_SEGMENTS")
    methods = parameter_sets(*(read_list(call.text(name), name, *limits) for name, (_, _, *limits) in SWEPT.items()))
    label_index = source.field_index(call.text("LABEL_FIELD")) if call.text("LABEL_FIELD") else None
    options = RoadOptions(roads_only=True, split=call.flag("SPLIT"), label_index=label_index)
    reprojector = reprojector_for(call, source, *maps)
    reports, destination = Reports(call), call.optional_destination("OUTPUT")

    def job(feedback: Feedback) -> Results:
        reports.check_packages()
        layer = read_road_layer(source, options, feedback, feedback.stage(0, 0.1))
        sheets = open_sheets(maps, layer.roads.crs, reprojector, feedback.stage(0.1, 0.12))
        swept = sweep(layer.roads, Atlas(sheets, reprojector), methods, most, feedback.stage(0.12, 0.7))
        figures = swept.figures(has_labels=label_index is not None)
        table = layer.table([Column("old_share", REAL, swept.old_share())])
        layers = [Output(destination, table, style_shares("old_share"))] if destination else []
        results = reports.publish(figures, partial(sensitivity_page, figures, swept), layers, feedback, 0.7)
        feedback.info(
            f"Of {figures['segments']:,} segments, {figures['unanimous_share']:.0%} get one verdict from all "
            f"{len(methods)} sets. The least agreement with the published set is {figures['least_agreement']:.0%}."
        )
        return results

    return job
