"""Fills a small file system under a server. `crashes.full_disk` mounts it and runs this."""

import sys
from contextlib import suppress
from pathlib import Path

from benchmarks.measuring import row
from benchmarks.transfers import write_transfers
from tests.servers import Server, eventually


def fill(disk: Path) -> None:
    with suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))


def main(folder: Path, disk: Path) -> None:
    files, retry = write_transfers(folder, 30_000), {"Idempotency-Key": "once"}
    with Server(folder, data_dir=disk / "data", models_dir=disk / "models") as server:
        graphs = [server.upload(**write_transfers(folder, size)) for size in (100_000, 120_000)]
        model = server.fit(server.upload("a,b\nb,c\n"), detector="oddball")["id"]

        def fill_up() -> None:
            fill(disk)
            # SQLite's log has room of its own, until the audit trail has used that up too.
            call = {"nodes": [f"{number:0999}" for number in range(20)]}
            eventually(lambda: server.http.post(f"/v1/models/{model}/score", json=call).is_error)
            eventually(lambda: server.post("experiments", wait=0, scenario="links").is_error)

        def delete() -> int:
            return server.http.delete(f"/v1/graphs/{graphs.pop()['id']}").status_code

        fill_up()
        seen = {
            "an upload": server.post_graph(**files, headers=retry).status_code,
            "`/ready`": server.http.get("/ready").status_code,
            "DELETE": delete(),
        }
        server.stop()
        fill(disk)
        server.start()
        seen["DELETE after a restart"] = delete()
        (disk / "filler").unlink()
        seen["the upload again, with room"] = server.post_graph(**files, headers=retry).status_code
        assert list(seen.values()) == [507, 503, 204, 204, 201], seen
        row("A full disk", ", ".join(f"{what} {status}" for what, status in seen.items()))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
