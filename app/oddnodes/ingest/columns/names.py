"""The column names and label words that are understood without a mapping."""

import re
import unicodedata
from itertools import product


def key(name: str) -> str:
    """A name without its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def plain_key(name: str) -> str:
    """The key of a name without a remark, as in `Value (EUR)`."""
    return key(name.split("(")[0])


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
# The ends of a statement's row, whose names do not say who paid.
OWN_ACCOUNT = _spellings(
    "- own my our",
    "account acct acc iban konto kontonummer auftragskonto rekening compte cuenta conto conta",
    _NUMBER,
)
COUNTERPARTY = _spellings(
    "counterparty cpty otherparty gegenkonto gegenpartei tegenrekening tegenpartij contrepartie "
    "contraparte contrapartida controparte kontrahent protiúčet motpart контрагент",
    _PARTY,
    _NUMBER,
) | _spellings("counter contra other opposite partner", "account acct iban", _NUMBER)
BALANCE_WORDS = frozenset({"balance", "saldo", "solde", "kontostand"})
SOURCE_TIERS = (SOURCE, frozenset({"txfrom"}), OWN_ACCOUNT)
TARGET_TIERS = (TARGET, frozenset({"txto"}), COUNTERPARTY)
PARTY_WORDS = frozenset([*_PARTY.split(), "merchant", "party", "client", "description"])
END_WORDS = {"source": frozenset(_SENDER.split()), "target": frozenset(_RECEIVER.split())}
BANK_WORDS = frozenset({"bank", "branch", "bic", "swift", "sort", "routing"})
SOURCE_BANK = _spellings(_SENDER, "bank", "- id code")
TARGET_BANK = _spellings(_RECEIVER, "bank", "- id code")

AMOUNT = _spellings("- edge tx txn transaction transfer payment", "weight amount value amt")
AMOUNT_WORDS = frozenset({"amount", "amt"})
OTHER_AMOUNT = frozenset({"tokenvalue", "betrag", "bedrag", "montant", "importe"})
CHARGE_WORDS = frozenset({"fee", "fees", "tip", "tax", "commission"})
MONEY_WORDS = frozenset({"value", "sum", "total", "gross", "net", "price", "paid", "quantity"})
COUNT = _spellings("- tx txn transaction transfer", "count")
TIME_TIERS = (
    _spellings("- tx txn transaction", "timestamp datetime ts"),
    _spellings("- tx txn transaction", "time date"),
)
TIME_WORDS = frozenset({"timestamp", "datetime", "time", "date"})
TIME_ZONE = frozenset({"timezone", "tz", "utcoffset", "timezoneoffset", "tzoffset"})
DAY_WORDS = frozenset({"date", "dt", "datum", "fecha", "buchungstag"})
PERIOD = frozenset({"year", "step", "timestep", "period", "month", "week", "day"})
# Dates of something other than the transfer, and those of its record in a database.
OTHER_DATE_WORDS = _spellings(
    "birth born dob birthday expiry expires expiration open opened since due joined signup "
    "registered reported filed closed reviewed flagged"
)
RECORD_WORDS = _spellings("updated modified loaded load ingested inserted exported etl")
_MOMENT_WORDS = TIME_WORDS | DAY_WORDS | {"dttm", "dtm", "tm", "ts", "epoch", "unix", "when"}
_CLOCK = re.compile(r"(?i)time|(\b|_)(tm|ts|epoch)\b")
_MOMENT = re.compile(
    r"(?i:date|datum|time|stamp|^(created|booked|posted)|[\W_](at|on))$|[a-z](At|On)$"
)

CURRENCY_WORDS = frozenset({"currency", "ccy"})
FOREIGN_WORDS = frozenset({"foreign", "original", "orig", "instructed"})
FIAT_WORDS = frozenset({"usd", "eur", "gbp", "chf", "jpy", "fiat"})
ASSET_TIERS = (
    _spellings("token asset mint", "address addr contract contractaddress") | {"mint"},
    _spellings("contract", "- address addr"),
    _spellings("token asset coin", "symbol ticker code") | {"symbol", "ticker", "denom"},
    _spellings("token asset coin", "- name") | {"assetid", "tokenid", "waehrung", "währung"},
)
PLAIN_TRANSACTION = frozenset({"gas", "gasprice", "gasused", "txnfee", "errcode", "iserror"})

_MONEY = "- amount amt value"
# Words for the two sides that may head a column of amounts, or fill an indicator.
_FOREIGN_OUT = (
    "soll ausgang ausgabe belastung af debet débit sortie débito debito debe cargo egreso salida "
    "saída dare addebito uscita uscite obciążenie borç дебет расход 支出 出金"
)
_FOREIGN_IN = (
    "haben eingang einnahme gutschrift bij kredit crédit entrée crédito credito haber abono "
    "ingreso entrada avere accredito entrata entrate uznanie alacak кредит приход 收入 入金"
)
_OUT = f"debit debits dr withdrawal withdrawals paidout moneyout outflow out {_FOREIGN_OUT}"
_IN = f"credit credits cr deposit deposits paidin moneyin inflow in {_FOREIGN_IN}"
DEBIT_COLUMN = _spellings(_OUT, _MONEY) | _spellings(_MONEY, _OUT)
CREDIT_COLUMN = _spellings(_IN, _MONEY) | _spellings(_MONEY, _IN)
INDICATOR = _spellings(
    "cdtdbt creditdebit debitcredit creditordebit debitorcredit drcr crdr dc cd inout afbij "
    "sollhaben direction sign",
    "- ind indicator flag mark code type kennzeichen",
)
# In SWIFT's codes, RD reverses a debit.
CREDIT_WORDS = {"+"} | _spellings(
    "c cr crdt crd cdt credit credited in incoming inbound inflow received receive deposit rd "
    f"h prijem příjem {_FOREIGN_IN}"
)
DEBIT_WORDS = {"-"} | _spellings(
    "d dr db dbit dbt debit debited out outgoing outbound outflow sent send withdrawal rc "
    f"s lastschrift vydaj výdaj vyber výběr {_FOREIGN_OUT}"
)
PRODUCT_WORDS = frozenset({"card", "account", "product", "funding", "method", "instrument"})

_FAILURE = (
    "error err errcode errorcode failed reverted declined cancelled canceled rejected pending"
)
FAILURE_FLAG = _spellings("- is has", _FAILURE) | {"errors"}
UNDONE_FLAG = _spellings("- is", "reversed refunded returned voided")
SUCCESS_FLAG = _spellings("- is tx txn", "success successful succeeded") | _spellings(
    "- tx", "receiptstatus"
)
STATUS = (
    _spellings(
        "- tx txn trx tran trans transaction transfer payment booking entry settlement auth "
        "authorization order wire payout charge processing execution clearing posting final",
        "status state result outcome sts statut estado stato",
        "- code",
    )
    | FAILURE_FLAG
    | UNDONE_FLAG
    | SUCCESS_FLAG
)
YES, NO = (
    frozenset({"1", "0x1", "true", "t", "yes", "y"}),
    frozenset({"0", "0x0", "false", "f", "no", "n"}),
)
MOVED = _spellings(
    "ok success successful succeeded complete completed done finished final finalized confirmed "
    "settled cleared posted booked executed processed paid sent received delivered issued "
    "approved accepted captured reconciled valid active book acsc accc acsp gebucht abgeschlossen "
    "umsatzgebucht erfolgreich ausgeführt voltooid geslaagd exécuté effectué terminé completado "
    "completada aprobado aprobada aprovado aprovada concluído concluída eseguito completato"
)
DOUBTFUL_STEMS = tuple(
    _spellings(
        "revers refund return chargeback onhold held blocked bounce unpaid not incomplete timeout "
        "timedout stopped recall estorn"
    )
)
FAILED_STEMS = tuple(
    _spellings(
        "fail error revert unsuccess declin denied refused reject cancel void abort expired "
        "pending dropped insufficient outofgas pdng rjct canc info futr vorgemerkt "
        "umsatzvorgemerkt ausstehend abgelehnt fehlgeschlagen storniert mislukt geweigerd "
        "geannuleerd afgewezen rejet refusé annul échou enattente rechaz fallid anulad pendiente "
        "recusad rejeit negad falh pendente rifiutat fallit odrzuc anulow"
    )
)

_TRANSFER = "tx txn trx tran trans transaction transfer payment"
TRANSFER_ID_TIERS = (
    _spellings(_TRANSFER, "id"),
    _spellings(_TRANSFER, "hash no number") | {"uetr", "hash", "id"},
)
LEG = frozenset({"logindex", "traceaddress"})  # one transaction on a chain makes many transfers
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
# What a case ended in, which need not be a report.
OUTCOME_WORDS = _spellings("outcome decision disposition verdict resolution result status finding")
# The first that a file has wins. A bare `date` is not among them, as it may be the day of the deed.
_EVENTS = "label labelled labeled known filed filing reported report sar closed decided confirmed"
LABEL_TIME_TIERS = [
    frozenset(
        {f"{word}{event}" for word in ("date", "time")}
        | {f"{event}{word}" for word in ("at", "on", "date", "time", "timestamp", "dt", "step")}
        | ({event} if event.endswith(("ed", "known")) else set())
    )
    for event in _EVENTS.split()
]
# In a column with such a name, 1 may well mean the opposite of illicit.
LICIT_COLUMN = _spellings("- is", "licit legit legitimate normal clean good benign ok")

ILLICIT = frozenset(
    {"1", "true", "t", "yes", "y", "illicit", "fraud", "fraudulent", "suspicious", "laundering"}
)
LICIT = frozenset(
    {"0", "false", "f", "no", "n", "licit", "normal", "legit", "legitimate", "benign", "clean"}
)
CLEARED = LICIT | {"cleared", "dismissed", "false positive", "false_positive", "not suspicious"}
MISSING = frozenset({"na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "?", "\\n"})
UNKNOWN = MISSING | {"unknown", "unlabelled", "unlabeled"}
LABEL_WORDS = ILLICIT | LICIT | UNKNOWN

# What a header is likely to hold.
HEADER_KEYS = {
    "edges": frozenset({"year", "account"}).union(
        *SOURCE_TIERS[:2], *TARGET_TIERS, SOURCE_BANK, TARGET_BANK, AMOUNT, COUNT, *TIME_TIERS
    ),
    "features": NODE_ID,
    "labels": (NODE_ID | LABEL).union(*LABEL_TIME_TIERS) - LABEL_WORDS,
}


def is_moment(name: str) -> bool:
    """Whether this may name a time, as `booked_at`, `txn_dt` and `CreDtTm` do."""
    return bool(words(name) & _MOMENT_WORDS or _MOMENT.search(name))


def is_day(name: str) -> bool:
    """Whether this names a moment in a way that a length of time or a step is never named."""
    return bool(words(name) & DAY_WORDS) or (is_moment(name) and not _CLOCK.search(name))


def is_row_index(name: str) -> bool:
    """Whether this is the nameless column of row numbers that pandas and R write."""
    return key(name) in ("", "unnamed0", "indexlevel0")
