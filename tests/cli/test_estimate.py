"""The time left, from Bazel's own counts."""

import pytest

from buildkit.cli.progress import Estimate


def estimates(counts):
    estimate = Estimate()
    return [estimate.seconds_left(second, done, total) for second, (done, total) in enumerate(counts)]


def test_quick_bookkeeping_at_the_start_does_not_count():
    left = estimates([(0, 3000), *((1000 + second, 3000) for second in range(2000))])
    assert left[:10] == [None] * 10
    assert [left[second] for second in (30, 500, 1900)] == pytest.approx([1971, 1501, 101])


def test_it_follows_a_change_of_pace():
    done = [*range(0, 10_000, 10), *range(10_000, 11_000)]
    assert estimates((count, 11_000) for count in done)[1700] == pytest.approx(300)


def test_there_is_none_while_the_total_leaps_or_nothing_finishes():
    assert set(estimates((second, int(100 * 1.1**second)) for second in range(60))) == {None}
    assert set(estimates([(5, 100)] * 60)) == {None}


def test_there_is_none_for_the_last_few_actions():
    left = estimates((second, 100) for second in range(101))
    assert left[90] == pytest.approx(10)
    assert set(left[91:]) == {None}
