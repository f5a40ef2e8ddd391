"""The server's memory over simulated years of one bank. Arguments: transfers a year, years."""

from pathlib import Path

import psutil

from benchmarks.measuring import header, row
from benchmarks.monitors.traffic import Sender, Traffic, bodies, start_monitor
from tests.servers import Server

_ACCOUNTS = 20_000


def run(folder: Path, yearly: str = "4000000", years: str = "2") -> None:
    quarter = int(yearly) // 4
    traffic = Traffic(4 * quarter, _ACCOUNTS)
    header("Quarter", "Transfers fed", "Peak own memory, MB", "With mapped files, MB", "Cases")
    with Server(folder) as server:
        monitor = start_monitor(server, traffic.next(quarter))
        sender, process = Sender(monitor), psutil.Process(server.process.pid)
        for number in range(1, 4 * int(years) + 1):
            own = resident = 0
            for body in bodies(traffic.next(quarter), 1000):
                sender.send(body)
                usage = process.memory_info()
                own, resident = max(own, usage.rss - usage.shared), max(resident, usage.rss)
            cases = monitor.get()["cases"]["open"]
            row(number, f"{number * quarter:,}", own // 10**6, resident // 10**6, cases)
