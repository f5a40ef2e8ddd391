"""What `oddnodes serve --demo` prints: the best cases, and calls and links to paste."""

import json
import shlex
import textwrap

from oddnodes.service import keys
from oddnodes.service.access import Role
from oddnodes.service.context import Service
from oddnodes.service.demo import NAME, Demo

_CASES_SHOWN = 3
_DEPOSIT = {"id": "try-1", "target": "AC0000007", "weight": 9500, "time": "2025-05-31T09:00:00Z"}


def show_demo(service: Service, url: str) -> None:
    print("Preparing the demo bank. A first start also compiles the numeric code.", flush=True)
    demo = Demo(service)
    model, monitor = demo.named_model(), demo.monitor()
    # A key of its own, read from a file, makes a line work in any shell and keeps it out of logs.
    key_file = shlex.quote(str(keys.ensure_key_file(service, "demo-key", Role.ANALYST)))
    read_key = f"{service.settings.shell_prefix} cat {key_file}".strip()

    def call(path: str, body: object = None) -> str:
        line = f'curl {url}/v1/{path} -H "Authorization: Bearer $({read_key})"'
        if body is None:
            return line
        return f"{line} -H 'Content-Type: application/json' -d {shlex.quote(json.dumps(body))}"

    paragraphs = [
        f"The model `{NAME}` is ready. Ask why an account stands out:",
        call(f"models/{NAME}/score", {"nodes": [demo.top_account(model)], "explain": True}),
        "A monitor has taken the bank's later transfers. List its cases, or send it a deposit:",
        call(f"monitors/{monitor.id}/cases"),
        call(f"monitors/{monitor.id}/transfers", {"transfers": [_DEPOSIT]}),
        *(
            textwrap.fill(f"{case.pattern.capitalize()}: {case.summary}", 100)
            + f"\n{url}/v1/cases/{case.id}/report"
            for case in demo.queue(monitor, _CASES_SHOWN)
        ),
        f"Open the queue of cases: {url}/v1/monitors/{monitor.id}/report\n"
        f"Sign in with any user name. This prints the password: {read_key}",
    ]
    print("\n" + "\n\n".join(paragraphs), flush=True)
