"""The types of account that an experiment can plant."""

MEANINGS = {
    "normal": "Nothing was planted on it.",
    "black_hole": "Stops paying many of its payees, and gains payers.",
    "volcano": "Loses many of its payers, and gains payees.",
    "ghost": "An end of a flow that all but vanishes.",
    "mushroom": "An end of a flow that swells many times over.",
    "indirect_source": "Stops paying an account directly, and pays it through others.",
    "intermediary": "Carries such a payment.",
    "indirect_target": "Receives such a payment.",
    "fan_in": "One of many accounts that begin to pay one, or that one.",
    "fan_out": "One of many accounts that one begins to pay, or that one.",
    "cycle": "Passes on money that returns to where it began.",
    "scatter_gather": "Pays another through several mules, is such a mule, or collects from them.",
    "structuring": "Pays, or is paid, in many parts just under a limit.",
}
TYPES = tuple(MEANINGS)
