"""What `surprise` can find, and how each finding is put into words."""

# {0} to {3} are the finding's facts; {source}, {target}, {before} and {after} are its first edge's.
# {0:payer} gives "1 payer" or "2 payers". Counts of paths are lower bounds: hubs are not walked.
_JUMP = "the flow from {source} to {target} went from {before:amount} to {after:amount}: "
_JUMP += "a factor of {0}, where about {1} is typical"
_VOLUME = (
    " went from {0:amount} to {1:amount}: a factor of {2}, where about {3} is typical for its size"
)
_FLOWS = " {0:flow} worth {1:amount}; about {2} worth {3} is typical"
_REROUTED = (
    "{source} stopped paying {target} directly and now pays through at least {0:other account}"
)

SENTENCES = {
    "ghost": _JUMP,
    "mushroom": _JUMP,
    "black_hole": "stopped paying {at_least}{0:account} and gained {2:payer}; "
    "about {1} and {3} are typical",
    "volcano": "lost {at_least}{0:payer} and began paying {2:account}; "
    "about {1} and {3} are typical",
    "fan_in": "gained {2:payer}; about {3} is typical",
    "fan_out": "began paying {2:account}; about {3} is typical",
    "lost_payees": "stopped paying {at_least}{0:account}; about {1} is typical",
    "lost_payers": "lost {at_least}{0:payer}; about {1} is typical",
    "indirect_source": _REROUTED,
    "intermediary": _REROUTED + ", and this is one of them",
    "indirect_target": _REROUTED,
    "scatter": "began paying at least {0} accounts that each pass nearly "
    "the full amount to the same payee",
    "pass_through": "is one of at least {0} accounts that began to pass nearly the full amount "
    "from the same payer to the same payee",
    "gather": "gained at least {0} payers that each pass on nearly "
    "the full amount from the same account",
    "relay": "is on a chain of new flows that each pass on nearly the full amount, "
    "such as {after:amount} from {source} to {target}",
    "outflow_surge": "the total sent" + _VOLUME,
    "outflow_collapse": "the total sent" + _VOLUME,
    "inflow_surge": "the total received" + _VOLUME,
    "inflow_collapse": "the total received" + _VOLUME,
    "large_new_flow": "a new flow from {source} to {target} carries {after:amount}; "
    "about {1} is typical",
    "burst": "a new flow from {source} to {target} has {0} transfers; about {1} is typical",
    "opened": "moved no money with others in the earlier snapshot, and now has" + _FLOWS,
    "closed": "moved no money with other accounts, after" + _FLOWS,
    "resumed": "is back after a period of silence, with" + _FLOWS,
    "outflow_rise": "the total sent" + _VOLUME,
    "outflow_fall": "the total sent" + _VOLUME,
    "inflow_rise": "the total received" + _VOLUME,
    "inflow_fall": "the total received" + _VOLUME,
}
PATTERNS = tuple(SENTENCES)  # stored findings hold places in this, so a new pattern goes last
CODES = {pattern: code for code, pattern in enumerate(PATTERNS)}
FACTS = 4
