from hypothesis import given
from hypothesis import strategies as st

from appliance import intervals
from appliance.timeline import Word

SPAN = st.tuples(st.integers(0, 50), st.integers(1, 12)).map(lambda drawn: (drawn[0], sum(drawn)))
SPANS = st.lists(SPAN, max_size=8)


def instants(*spans):
    return [instant for span in spans for instant in range(*span)]


@given(SPANS)
def test_merged_spans_cover_the_same_instants_once_and_do_not_touch(spans):
    merged = intervals.merge(spans)
    assert instants(*merged) == sorted(set(instants(*spans)))
    assert intervals.length(merged) == len(set(instants(*spans)))
    assert not {start for start, _ in merged} & {end for _, end in merged}


@given(SPANS, SPAN)
def test_each_operation_agrees_with_sets_of_instants(spans, interval):
    covered, asked = set(instants(*spans)), set(instants(interval))
    assert set(instants(*intervals.within(spans, *interval))) == covered & asked
    assert instants(*intervals.gaps(spans, *interval)) == sorted(asked - covered)
    assert intervals.IntervalSet(spans).overlaps(*interval) == bool(covered & asked)
    for span in spans:
        assert intervals.overlap(Word("", *span), *interval) == len(set(instants(span)) & asked)
