"""What `surprise` can find, and how each finding is put into words."""

# {0} to {3} are the finding's facts; {source}, {target}, {before} and {after} are its first edge's.
# {0:payer} gives "1 payer" or "2 payers".
_JUMP = "the flow from {source} to {target} went from {before} to {after}: "
_JUMP += "a factor of {0}, against a typical {1}"
_VOLUME = " went from {0} to {1}: a factor of {2}, against a typical {3} for its size"
_REROUTED = "{source} stopped paying {target} directly and now pays through {0:other account}"

SENTENCES = {
    "ghost": _JUMP,
    "mushroom": _JUMP,
    "black_hole": "stopped paying {0:account} and gained {2:payer}; typical is {1} and {3}",
    "volcano": "lost {0:payer} and began paying {2:account}; typical is {1} and {3}",
    "fan_in": "gained {2:payer}; typical is {3}",
    "fan_out": "began paying {2:account}; typical is {3}",
    "lost_payees": "stopped paying {0:account}; typical is {1}",
    "lost_payers": "lost {0:payer}; typical is {1}",
    "indirect_source": _REROUTED,
    "intermediary": _REROUTED + ", and this is one of them",
    "indirect_target": _REROUTED,
    "scatter": "began paying {0} accounts that each pass nearly the full amount to the same payee",
    "pass_through": "is one of {0} accounts that began to pass nearly the full amount "
    "from the same payer to the same payee",
    "gather": "gained {0} payers that each pass on nearly the full amount from the same account",
    "relay": "is on a chain of new flows that each pass on nearly the full amount, "
    "such as {after} from {source} to {target}",
    "outflow_surge": "the total sent" + _VOLUME,
    "outflow_collapse": "the total sent" + _VOLUME,
    "inflow_surge": "the total received" + _VOLUME,
    "inflow_collapse": "the total received" + _VOLUME,
    "large_new_flow": "a new flow from {source} to {target} carries {after}; typical is {1}",
    "burst": "a new flow from {source} to {target} has {0} transfers; typical is {1}",
    "opened": "became active, with {0:flow} worth {1}; typical is {2} worth {3}",
    "closed": "fell silent, after {0:flow} worth {1}; typical is {2} worth {3}",
}
PATTERNS = tuple(SENTENCES)
CODES = {pattern: code for code, pattern in enumerate(PATTERNS)}
FACTS = 4
