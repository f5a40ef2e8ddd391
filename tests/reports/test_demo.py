import json
import re
import subprocess

from tests.reports.pages import Page
from tests.servers import Server


def pasted(line):
    return subprocess.check_output(line, shell=True, stderr=subprocess.DEVNULL, text=True).strip()


def test_the_demo_prints_calls_and_links_that_work_as_pasted_and_is_made_once(tmp_path):
    with Server(tmp_path, "--demo", shell_prefix="env") as server:
        password = pasted(server.wait_for_log(r"prints the password: (env cat .*)\n")[1])
        scored, cases, sent = map(json.loads, map(pasted, re.findall("(?m)^curl .*", server.log)))
        assert scored["scores"][0]["rank"] == 1 and scored["scores"][0]["reasons"]
        assert len({case["pattern"] for case in cases["items"]}) > 2 and sent["scores"]
        *case_links, queue = re.findall(r"(?m)http\S+/report$", server.log)
        with server.client(None) as browser:
            browser.auth = ("anyone", password)
            listed = Page(browser.get(queue).text).links
            assert case_links and {url.removeprefix(server.url) for url in case_links} <= {*listed}
            assert "Close the case" in browser.get(case_links[0]).text
            assert browser.get("/v1/models/demo/report").status_code == 200
        metrics = server.get("/v1/models/demo")["metrics"]
        assert metrics["average_precision"] > 5 * metrics["base_rate"]
        server.stop()
        assert server.process.returncode == 0 and "Traceback" not in server.log
        server.start()
        server.wait_for_log("is ready")
        assert server.get("/v1/jobs")["total"] == 4
