"""A client of one monitor, and a small bank to feed it, for tests and benchmarks."""

import polars as pl

from oddnodes.core.experiments.bank import HONEST, simulate_bank
from oddnodes.core.graph.records import transfer_record


def bank_table(people, days, seed=0):
    """In time order, with each transfer's flag and ring."""
    bank = simulate_bank(people, days, seed)
    records = [transfer_record(bank.graph, number) for number in range(len(bank.scheme))]
    return pl.DataFrame(
        {
            "transfer_id": [f"t{number}" for number in range(len(records))],
            "source": [record.source for record in records],
            "target": [record.target for record in records],
            "amount": [record.weight for record in records],
            "time": [record.time for record in records],
            "type": [record.attributes["channel"] for record in records],
            "label": (bank.scheme != HONEST).astype(int),
            "ring": pl.Series(bank.scheme).replace(HONEST, None).cast(pl.String),
        }
    )


def as_file(table, *, flags=False):
    return table.drop("ring", *([] if flags else ["label"]), strict=False).write_csv()


def as_calls(table):
    named = table.rename({"transfer_id": "id", "amount": "weight"})
    columns = "id", "source", "target", "weight", "time"
    return named.select(*columns, attributes=pl.struct("type")).to_dicts()


def in_batches(transfers, size):
    return [transfers[first : first + size] for first in range(0, len(transfers), size)]


def without_owner(value, owner):
    """So that the answers of two monitors can be compared."""
    if isinstance(value, dict):
        return {name: without_owner(item, owner) for name, item in value.items()}
    if isinstance(value, list):
        return [without_owner(item, owner) for item in value]
    return value.replace(owner, "") if isinstance(value, str) else value


class Monitor:
    def __init__(self, server, **body):
        self.server, self.created = server, server.create("monitors", **body)
        self.id = self.created["id"]
        self.path = f"/v1/monitors/{self.id}"

    def post(self, route, server=None, **body):
        return (server or self.server).http.post(f"{self.path}/{route}", json=body)

    def send(self, transfers, server=None, **body):
        answer = self.post("transfers", server, transfers=transfers, **body)
        assert answer.status_code == 200, answer.text
        return answer.json()["scores"]

    def post_file(self, route, part, content, **fields):
        return self.server.http.post(
            f"{self.path}/{route}?wait=600", files={part: (f"{part}.csv", content)}, data=fields
        )

    def send_file(self, content, **fields):
        answer = self.post_file("transfers", "edges", content, **fields)
        assert answer.status_code == 201, answer.text
        return answer.json()

    def put(self, route, **body):
        answer = self.server.http.put(f"{self.path}/{route}?wait=600", json=body)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def get(self, route="", **query):
        return self.server.get(f"{self.path}/{route}", **query)

    def cases(self, **query):
        return self.get("cases", **{"limit": 10_000} | query)["items"]

    def decide(self, case, outcome, **body):
        return self.server.http.post(
            f"/v1/cases/{case}/decision", json={"outcome": outcome, **body}
        )
