import numpy as np
import pytest

from oddnodes.core.learning.drift import Profile


def test_the_index_sees_a_rare_flag_spread_and_values_go_missing():
    before = np.column_stack([np.arange(100) < 5, np.arange(100) >= 5, np.arange(100.0)])
    after = np.column_stack([np.arange(100) < 50, np.arange(100) >= 50, np.full(100, np.nan)])
    assert Profile.of(before).stability(before) == pytest.approx(0)
    flag = 0.45 * np.log(0.5 / 0.05) + 0.45 * np.log(0.95 / 0.5)
    assert Profile.of(before).stability(after)[:2] == pytest.approx(flag)
    assert Profile.of(before).stability(after)[2] > 5


@pytest.mark.parametrize("sharing", [150, 400, 950])
@pytest.mark.parametrize("nudge", [1 - 1e-6, 1 + 1e-6])
def test_a_nudge_to_a_value_that_many_share_is_no_drift(sharing, nudge):
    before = np.append(np.full(sharing, 0.15), np.linspace(0.2, 9, 1000 - sharing))[:, None]
    assert Profile.of(before).stability(before * nudge) < 0.01
    assert Profile.of(before).stability(before * 2) > 0.25


def test_values_far_from_zero_still_drift():
    years = np.repeat(np.arange(2010.0, 2020), 10)[:, None]
    assert Profile.of(years).stability(years + 3) > 0.25
