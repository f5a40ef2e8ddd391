import numpy as np
import pytest
from sklearn.neighbors import LocalOutlierFactor

from oddnodes.core.learning.outliers import LocalOutliers


def factors(points):
    return LocalOutliers.fit(points, 0).factors(points)


def test_distinct_points_get_the_textbook_factor():
    points = np.random.default_rng(0).standard_t(3, size=(400, 6))
    wanted = -LocalOutlierFactor(20).fit(points).negative_outlier_factor_
    assert factors(points) == pytest.approx(wanted, rel=1e-5)


@pytest.mark.parametrize(("distinct", "copies"), [(1, 9000), (5, 100), (200, 30), (6000, 1)])
def test_a_far_point_comes_first_however_many_are_identical(distinct, copies):
    crowd = np.repeat(np.random.default_rng(0).normal(size=(distinct, 3)), copies, axis=0)
    found = factors(np.vstack([crowd, [[50, 50, 50]]]))
    assert found[-1] > 2 * found[:-1].max()
