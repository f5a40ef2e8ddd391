import numpy as np

from oddnodes.core.detectors.timeline.columns import COLUMNS
from oddnodes.core.detectors.timeline.examples import CLEAN, SUSPECT
from oddnodes.core.detectors.timeline.sampling import Sample, example_weights


def test_a_reported_accounts_everyday_payment_is_no_example_beside_its_scheme():
    """The same middling score counts for account 8, which has nothing better."""
    role = np.array([SUSPECT] * 3 + [CLEAN] * 100)
    account = np.array([7, 7, 8] + [-1] * 100)
    log_odds = np.array([6.0, -2, -2] + [-8] * 100)
    sample = Sample(np.zeros((103, len(COLUMNS))), role, np.zeros(103), account, np.ones(103))
    scheme, everyday, only = example_weights(sample, log_odds)[:3]
    assert everyday < 0.01 and min(scheme, only) > 0.9
