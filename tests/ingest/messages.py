"""Write ISO 20022 messages."""


def xml(name, *inside):
    """`xml("A/B", "text")` is `<A><B>text</B></A>`. Nothing inside gives nothing."""
    content = "".join(map(str, filter(None, inside)))
    for step in reversed(name.split("/")) if content else ():
        content = f"<{step}>{content}</{step}>"
    return content


def document(message, version, content):
    namespace = f"urn:iso:std:iso:20022:tech:xsd:{message}.001.{version:02}"
    return f'<?xml version="1.0"?>\n<Document xmlns="{namespace}">{content}</Document>'


def account(name, number):
    return xml(f"{name}/Id/{'IBAN' if number[:2].isupper() else 'Othr/Id'}", number)


def money(amount, currency="EUR", name="Amt"):
    return f'<{name} Ccy="{currency}">{amount}</{name}>'


def detail(debtor="", creditor="", *more, parties=""):
    ends = account("DbtrAcct", debtor), account("CdtrAcct", creditor)
    return xml("TxDtls", *more, xml("RltdPties", parties, *ends))


def entry(amount, side, *details, status="BOOK", date="2025-01-01", more="", version=2):
    return xml(
        "Ntry",
        money(amount),
        xml("CdtDbtInd", side),
        more,
        xml("Sts" if version < 8 else "Sts/Cd", status),
        xml("BookgDt/DtTm" if "T" in date else "BookgDt/Dt", date),
        xml("NtryDtls", *details),
    )


def camt(statements, version=2):
    """`statements` maps each account to its entries."""
    balance = xml("Bal", money(1000), xml("CdtDbtInd", "CRDT"))
    body = (xml("Stmt", account("Acct", own), balance, *rows) for own, rows in statements.items())
    return document("camt.053", version, xml("BkToCstmrStmt", xml("GrpHdr/MsgId", "1"), *body))


def payment(debtor, creditor, amount, reference, banks=("BANKDEFF", "BANKDEFF"), version=8):
    bic = "FinInstnId/BIC" if version < 3 else "FinInstnId/BICFI"
    return xml(
        "CdtTrfTxInf",
        xml("PmtId", xml("EndToEndId", "NOTPROVIDED"), xml("TxId", reference)),
        money(amount, name="IntrBkSttlmAmt"),
        account("DbtrAcct", debtor),
        xml(f"DbtrAgt/{bic}", banks[0]),
        xml(f"CdtrAgt/{bic}", banks[1]),
        account("CdtrAcct", creditor),
    )


def pacs(*payments, version=8):
    header = xml(
        "GrpHdr", xml("CreDtTm", "2024-12-31T23:00:00"), xml("IntrBkSttlmDt", "2025-01-01")
    )
    return document("pacs.008", version, xml("FIToFICstmrCdtTrf", header, *payments))
