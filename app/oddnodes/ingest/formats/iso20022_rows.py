"""Entries of camt.053 and transactions of pacs.008, as the rows of an account statement."""

from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import NamedTuple
from xml.etree.ElementTree import Element

from oddnodes.errors import InvalidInputError
from oddnodes.ingest.source import Source, quoted

# An account number that is no IBAN may exist at two banks. The second column keeps those apart.
AT_BANK = {"account": "account at bank", "counterparty": "counterparty at bank"}
COLUMNS = (
    "account", "account at bank", "counterparty", "counterparty at bank", "amount", "currency",
    "CdtDbtInd", "date", "status", "transfer id", "type",
)  # fmt: skip
Row = tuple[str | int | None, ...]  # COLUMNS, then the number of the entry

_NOT_GIVEN = ("NOTPROVIDED", "NOT PROVIDED", "NONREF", "NOTAVAILABLE")
_NOTHING = Element("")


class _Party(NamedTuple):
    account: str | None
    at_bank: str | None
    name: str | None

    @property
    def cells(self) -> tuple[str | None, str | None]:
        return self.account or self.name, self.at_bank or self.name


class _Amount(NamedTuple):
    value: Decimal  # negative for a debit
    currency: str | None


_NOBODY = _Party(None, None, None)


class RowMaker:
    """Takes a file's elements in order: an account or group header, and then its entries."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._namespace = ""
        self._owner = _NOBODY
        self._group = _NOTHING
        self._statement_id = ""
        self._entries = 0

    def rows(self, element: Element) -> Iterator[Row]:
        namespace, brace, name = element.tag.rpartition("}")
        self._namespace = namespace + brace
        if name == "Acct":
            self._owner = self._party(self._at(element, "Ownr"), element, self._at(element, "Svcr"))
        elif name == "Id":
            self._statement_id = (element.text or "").strip()
        elif name == "GrpHdr":
            self._group = element
        else:
            self._entries += 1
            yield from self._entry(element) if name == "Ntry" else [self._transaction(element)]

    def _transaction(self, transaction: Element) -> Row:
        debtor, creditor = (self._side(transaction, transaction, end) for end in ("Dbtr", "Cdtr"))
        amount = self._amount(self._at(transaction, "IntrBkSttlmAmt"), "DBIT")
        date = self._first(transaction, "SttlmTmIndctn/DbtDtTm", "IntrBkSttlmDt")
        date = date or self._first(self._group, "IntrBkSttlmDt", "CreDtTm")
        reference = self._first(self._at(transaction, "PmtId"), "UETR", "TxId", "EndToEndId")
        kind = self._first(transaction, "Purp/Cd", "PmtTpInf/CtgyPurp/Cd")
        return self._row(debtor, creditor, amount, "DBIT", date, None, reference, kind)

    def _entry(self, entry: Element) -> Iterator[Row]:
        side = self._text(entry, "CdtDbtInd")
        total = self._amount(self._at(entry, "Amt"), side)
        if total is None or side not in ("CRDT", "DBIT") or self._owner == _NOBODY:
            raise self._error(
                "the entry lacks its amount, its CdtDbtInd or its statement's account."
            )
        date = self._first(entry, "BookgDt/DtTm", "BookgDt/Dt", "ValDt/DtTm", "ValDt/Dt")
        status = self._first(entry, "Sts", "Sts/Cd", "Sts/Prtry")
        code = self._first(entry, "BkTxCd/Domn/Fmly/SubFmlyCd", "BkTxCd/Prtry/Cd")
        is_reversal = self._text(entry, "RvslInd") in ("true", "1")
        entry_id = self._first(entry, "AcctSvcrRef")
        if not entry_id and (place := self._first(entry, "NtryRef")):
            # Many banks count these from 1 in each statement.
            entry_id = f"{self._owner.cells[0]}/{date}/{self._statement_id}/{place}"
        groups = entry.findall(self._namespace + "NtryDtls") or [entry]  # version 1 has no groups
        details = [one for group in groups for one in group.findall(self._namespace + "TxDtls")]
        is_batch = len(details) > 1 or self._text(groups[0], "Btch/NbOfTxs") not in (None, "1")

        def row(other: _Party, amount: _Amount | None, reference: str | None, back: bool) -> Row:
            way = side if not (amount and amount.value) else "CRDT" if amount.value > 0 else "DBIT"
            # A reversal moves the money back under the references of the first booking.
            reference = f"{reference}/reversal" if reference and back else reference
            kind = "reversal" if back else code
            return self._row(self._owner, other, amount, way, date, status, reference, kind)

        left, references = total.value, set()
        for number, detail in enumerate(details, 1):
            way = (is_batch and self._text(detail, "CdtDbtInd")) or side
            amount = self._share(detail, way, total.currency) if is_batch else total
            if amount:
                left = left - amount.value if amount.currency == total.currency else Decimal("NaN")
            own_id = self._first(self._at(detail, "Refs"), "UETR", "TxId", "AcctSvcrRef")
            reference = own_id or entry_id
            if reference and is_batch and (not own_id or reference in references):
                reference = f"{reference}/{number}"
            references.add(own_id)
            back = is_reversal or self._at(detail, "RtrInf") is not _NOTHING
            yield row(self._counterparty(detail, way, back), amount, reference, back)
        if not details:
            yield row(_NOBODY, total, entry_id, is_reversal)
        elif left and left.is_finite():  # charges, or payments that the batch does not list
            rest = entry_id and f"{entry_id}/rest"
            yield row(_NOBODY, _Amount(left, total.currency), rest, is_reversal)

    def _share(self, detail: Element, side: str | None, currency: str | None) -> _Amount | None:
        """One payment's part of a batch, in the account's currency if it is given in that."""
        paths = ("Amt", "AmtDtls/TxAmt/Amt", "AmtDtls/CntrValAmt/Amt", "AmtDtls/InstdAmt/Amt")
        given = [amount for path in paths if (amount := self._amount(self._at(detail, path), side))]
        return min(given, key=lambda amount: amount.currency != currency, default=None)

    def _counterparty(self, detail: Element, side: str | None, is_reversal: bool) -> _Party:
        parties, agents = self._at(detail, "RltdPties"), self._at(detail, "RltdAgts")
        usual, opposite = ("Dbtr", "Cdtr") if side == "CRDT" else ("Cdtr", "Dbtr")
        other = self._side(parties, agents, usual)
        if not is_reversal and not self._is_owner(other):
            return other
        # Most banks leave the parties of a reversal as they were, and some swap them.
        both = [self._side(parties, agents, opposite), other]
        strangers = [party for party in both if party != _NOBODY and not self._is_owner(party)]
        if is_reversal:
            return min(strangers, key=lambda party: party.account is None, default=_NOBODY)
        return next((party for party in strangers if party.account), other)

    def _is_owner(self, party: _Party) -> bool:
        if party.account:
            return party.account == self._owner.account
        return party.name is not None and party.name == self._owner.name

    def _side(self, parties: Element, agents: Element, end: str) -> _Party:
        party, account = self._at(parties, end), self._at(parties, end + "Acct")
        return self._party(party, account, self._at(agents, end + "Agt"))

    def _party(self, party: Element, account: Element, agent: Element) -> _Party:
        name = self._first(party, "Nm", "Pty/Nm", "Agt/FinInstnId/Nm")
        if iban := self._first(account, "Id/IBAN"):
            iban = iban.replace(" ", "").upper()
            return _Party(iban, iban, name)
        number = self._first(account, "Id/Othr/Id", "Id/BBAN", "Id/PrtryAcct/Id", "Prxy/Id")
        institution = self._at(agent, "FinInstnId")
        bic = self._first(institution, "BICFI", "BIC")
        bank = bic[:8] if bic else self._first(institution, "ClrSysMmbId/MmbId")
        return _Party(number, f"{bank}:{number}" if bank and number else number, name)

    def _amount(self, element: Element, side: str | None) -> _Amount | None:
        if element is _NOTHING:
            return None
        try:
            value = Decimal(element.text or "")
            if not 0 <= value < 10**18 or value.adjusted() < -18:
                raise InvalidOperation
        except InvalidOperation:
            raise self._error(f"{quoted(element.text or '')} is no amount.") from None
        return _Amount(value if side == "CRDT" else -value, element.get("Ccy"))

    def _row(self, own: _Party, other: _Party, amount: _Amount | None, *rest: str | None) -> Row:
        money = (f"{abs(amount.value):f}", amount.currency) if amount else (None, None)
        return (*own.cells, *other.cells, *money, *rest, self._entries)

    def _at(self, element: Element, path: str) -> Element:
        for name in path.split("/"):
            if (found := element.find(self._namespace + name)) is None:
                return _NOTHING
            element = found
        return element

    def _text(self, element: Element, path: str) -> str | None:
        text = self._at(element, path).text
        return (text and text.strip()) or None

    def _first(self, element: Element, *paths: str) -> str | None:
        for path in paths if len(element) else ():
            if (text := self._text(element, path)) and text not in _NOT_GIVEN:
                return text
        return None

    def _error(self, problem: str) -> InvalidInputError:
        return self._source.error(problem, f"entry {self._entries}")
