import numpy as np
import pytest

from oddnodes.core.learning.drift import profile, stability


def test_the_index_sees_a_rare_flag_spread_and_values_go_missing():
    before = np.column_stack([np.arange(100) < 5, np.arange(100) >= 5, np.arange(100.0)])
    after = np.column_stack([np.arange(100) < 50, np.arange(100) >= 50, np.full(100, np.nan)])
    assert stability(profile(before), before) == pytest.approx(0)
    flag = 0.45 * np.log(0.5 / 0.05) + 0.45 * np.log(0.95 / 0.5)
    assert stability(profile(before), after)[:2] == pytest.approx(flag)
    assert stability(profile(before), after)[2] > 5
