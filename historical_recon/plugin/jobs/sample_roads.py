from dataclasses import replace

import numpy as np
from qgis.core import (
    QgsFeature,
    QgsFields,
)

from ...arrays import Flags
from ...errors import InputError
from ...roads.identity import shape_keys
from ...roads.strata import LONG, SHORT, Strata, draw_sample
from ...roads.tags import TAG_FIELDS, read_tags
from ..algorithm import Job, Results
from ..call import Call
from ..feedback import Feedback
from ..label_table import LABEL, SHAPE_KEY, STRATUM, STRATUM_SIZE
from ..labelling_form import REVEALING, refuse_losing_labels, store_form, style_sample
from ..road_results import ResultLayer
from ..table import INTEGER, TEXT, Column, Table
from ..writing import Output, write_outputs


def capture(call: Call) -> Job:
    source, size, seed = call.lines("INPUT"), call.integer("SIZE"), call.integer("SEED")
    percentile, destination = call.number("PERCENTILE"), call.destination("OUTPUT")
    refuse_losing_labels(destination)

    def job(feedback: Feedback) -> Results:
        layer = ResultLayer.read(source, feedback.stage(0, 0.8))
        eligible = _eligible(layer)
        strata = Strata.by_length(layer.segments.length_m, eligible, percentile)
        rows = draw_sample(strata, eligible, size, seed)
        drawn = np.isin(np.arange(len(eligible)), rows)
        keys = np.array(shape_keys(layer.segments.lines.only(drawn)), object)[rows.argsort().argsort()]
        columns = [
            Column(LABEL, INTEGER, np.full(len(rows), np.nan)),
            Column(SHAPE_KEY, TEXT, keys),
            Column(STRATUM, TEXT, strata.names[rows]),
            Column(STRATUM_SIZE, INTEGER, strata.sizes(eligible)[rows]),
        ]
        table = replace(layer.table(columns), features=[layer.features[row] for row in rows])
        has_form = destination.driver == "GPKG"
        blind = _without_answers(table, keep_hidden=has_form or destination.path is None)
        results = write_outputs([Output(destination, blind, style_sample)], feedback, feedback.stage(0.8, 1))
        if has_form and (problem := store_form(results["OUTPUT"])):
            feedback.warn(f"The form could not be stored ({problem}), so the score shows when the file is opened.")
        for name in (SHORT, LONG):
            members = strata.of(eligible)[name]
            feedback.info(f"Drew {(members & drawn).sum():,} of {members.sum():,} {name} roads.")
        feedback.info(f"A road is long from {strata.long_from_m:,.0f} m.")
        return results

    return job


def _eligible(layer: ResultLayer) -> Flags:
    eligible = layer.segments.length_m > 0
    if layer.has("score") or layer.has("historical"):
        verdicts = layer.verdicts()
        eligible &= np.isfinite(verdicts.historical) & ~verdicts.labelled
    else:
        eligible &= ~read_tags({name: layer.values(name) for name in filter(layer.has, TAG_FIELDS)}, len(eligible))[0]
    if not eligible.any():
        raise InputError(f"'{layer.source.name}' has only lines that are no roads or are labelled: choose other roads.")
    return eligible


def _without_answers(table: Table, keep_hidden: bool) -> Table:
    """`fid` goes too: as a GeoPackage's key, it would put the rows back in their first order."""
    names = table.fields.names()
    kept = [
        at
        for at, name in enumerate(names)
        if name.lower() != "fid" and (keep_hidden or not REVEALING.fullmatch(f"in_{name}"))
    ]
    fields, features = QgsFields(), [QgsFeature(feature) for feature in table.features]
    for at in kept:
        fields.append(table.fields[at])
    for feature in features:
        feature.setAttributes([feature.attribute(at) for at in kept])
    return replace(table, features=features, fields=fields)
