import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import silhouette_samples

from historical_recon.roads.clustering import split_by_ckmeans

from .helpers import memory_layer, refusal, run


def table(**columns):
    return memory_layer([None] * len(next(iter(columns.values()))), "None", **columns)


@given(
    st.lists(st.integers(0, 60), min_size=3, max_size=60).filter(lambda v: len(set(v)) > 1), st.sampled_from([0, 1e9])
)
def test_the_split_is_optimal_and_the_silhouette_exact(integers, offset):
    values = np.array(integers, float)
    classes = split_by_ckmeans(values + offset, [0] * len(values), "test")
    upper = classes.historical == 1

    def spread(side):
        return sum(part.var() * len(part) for part in (values[side], values[~side]))

    assert values[upper].min() > values[~upper].max()
    assert spread(upper) == pytest.approx(min(spread(values >= cut) for cut in np.unique(values)[1:]), abs=1e-6)
    assert classes.confidence == pytest.approx(silhouette_samples(values[:, None], upper), abs=1e-6)


def test_groups_and_blanks():
    layer = table(roi=[1.0, 2.0, None, 10.0, 20.0, 5.0], sheet=["a", "a", "a", "b", "b", "c"])
    assert run("binarize", INPUT=layer, FIELD="roi")["historical"] == [0, 0, None, 0, 1, 0]
    assert run("binarize", INPUT=layer, FIELD="roi", GROUP_FIELD="sheet")["historical"] == [0, 1, None, 0, 1, None]


def test_scores_as_text():
    assert run("binarize", INPUT=table(score=["1,5", " 2 ", "", "NA", "10,25"]))["historical"] == [0, 0, None, None, 1]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ([3.0, 3.0, None], "fewer than two distinct scores"),
        (["1", "high"], "row 2 holds 'high'"),
        (["117°30'W", "5"], "decimal degrees"),
        (["1,234", "5"], "thousands or decimals"),
        (["1,5", "2.5"], "has a comma"),
    ],
)
def test_unusable_scores_are_named(values, words):
    assert words in refusal("binarize", INPUT=table(score=values))


def test_a_missing_field_is_named():
    assert "has no field 'score': choose one of roi" in refusal("binarize", INPUT=table(roi=[1.0, 2.0]))


def test_the_threshold_rule():
    result = run("binarize", INPUT=table(score=[0.2, 0.6, 0.75, None]), RULE="threshold", THRESHOLD=0.75)
    assert (result["historical"], result["confidence"]) == ([0, 0, 1, None], pytest.approx([0.8, 0.4, 0.75, None]))
    assert "use RULE=ckmeans" in run("binarize", INPUT=table(score=[900.0, 5000.0]), RULE="threshold").log
    assert "no scores" in refusal("binarize", INPUT=table(score=["", "NA"]), RULE="threshold")
