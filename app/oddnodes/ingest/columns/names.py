"""The column names and label words that are understood without a mapping."""

import re
import unicodedata
from itertools import product


def key(name: str) -> str:
    """A name without its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def words(name: str) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _spellings(*choices: str) -> frozenset[str]:
    """Every way to take one word from each choice; `-` stands for no word."""
    return frozenset(key("".join(parts)) for parts in product(*map(str.split, choices)))


_PARTY = "- node account acct acc address addr customer user wallet iban name"
_NUMBER = "- id no number"
_SENDER = "source src from sender sending originator origin orig exporter payer debtor debit"
_RECEIVER = (
    "target dst dest destination to receiver receiving recipient beneficiary bene importer payee "
    "creditor credit"
)


def _ends(sides: str) -> frozenset[str]:
    named = _spellings(sides, _PARTY, _NUMBER) | _spellings(_PARTY, "- id", sides)
    return named - {"debit", "credit"}


_FIRST = _spellings("id node account user", "1 a") | {"u"}
_SECOND = _spellings("id node account user", "2 b") | {"v"}
MAY_BE_IDS = _FIRST | _SECOND
SOURCE = _ends(_SENDER) | _FIRST | {"txid1", "inputaddress"}
TARGET = _ends(_RECEIVER) | _SECOND | {"txid2", "outputaddress"}
SOURCE_BANK = _spellings(_SENDER, "bank", "- id code")
TARGET_BANK = _spellings(_RECEIVER, "bank", "- id code")

AMOUNT = _spellings("- edge tx txn transaction transfer payment", "weight amount value amt")
AMOUNT_WORDS = frozenset({"amount", "amt"})
COUNT = _spellings("- tx txn transaction transfer", "count")
# The first tier that a file has wins, so a `year` beside a `timestamp` is no conflict.
TIME_TIERS = (
    _spellings("- tx txn transaction", "timestamp datetime ts"),
    _spellings("- tx txn transaction", "time date"),
)
TIME_WORDS = frozenset({"timestamp", "datetime", "time", "date"})
PERIOD = frozenset({"year", "step", "timestep", "period", "month", "week", "day", "createdat"})
CURRENCY_WORDS = frozenset({"currency", "ccy"})

_TRANSFER = "tx txn trx tran trans transaction transfer payment"
TRANSFER_ID_TIERS = (
    _spellings(_TRANSFER, "id"),
    _spellings(_TRANSFER, "hash ref reference no number") | {"uetr", "hash", "id"},
)
ATTRIBUTE = (
    _spellings("- " + _TRANSFER, "type channel format method mode", "- code")
    | _spellings(f"- {_SENDER} {_RECEIVER} {_TRANSFER} counterparty", "- bank", "country", "- code")
    | _spellings(f"- {_SENDER} {_RECEIVER} {_TRANSFER} received", "currency ccy", "- code")
    | {"mcc"}
)

NODE_ID = _spellings(_PARTY + " tx vertex entity client", _NUMBER) - {"", "no", "number"}
LABEL = _spellings(
    "- is",
    "label class fraud fraudulent illicit laundering sar suspicious anomaly phishing banned flag "
    "flagged target y",
    "- label flag",
)
# In a column with such a name, 1 may well mean the opposite of illicit.
LICIT_COLUMN = _spellings("- is", "licit legit legitimate normal clean good benign ok")

ILLICIT = frozenset(
    {"1", "true", "t", "yes", "y", "illicit", "fraud", "fraudulent", "suspicious", "laundering"}
)
LICIT = frozenset(
    {"0", "false", "f", "no", "n", "licit", "normal", "legit", "legitimate", "benign", "clean"}
)
MISSING = frozenset({"na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "?", "\\n"})
UNKNOWN = MISSING | {"unknown", "unlabelled", "unlabeled"}
LABEL_WORDS = ILLICIT | LICIT | UNKNOWN


def is_row_index(name: str) -> bool:
    """Whether this is the nameless column of row numbers that pandas and R write."""
    return key(name) in ("", "unnamed0", "indexlevel0")
