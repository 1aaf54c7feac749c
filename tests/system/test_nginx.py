"""The dashboard behind a real nginx."""

import base64
import hashlib
import re
import subprocess
import urllib.error
import urllib.request

import pytest

from support.dashboard import DIRECT, serving
from support.pool import wait_until
from support.roles import SECRET
from support.services import free_port, is_listening, program
from support.site import ROOT


def test_behind_nginx_under_a_sub_path(shared, tmp_path):
    port, digest = free_port(), base64.b64encode(hashlib.sha1(b"word").digest()).decode()
    (tmp_path / "condor-ledger.passwd").write_text(f"anna:{{SHA}}{digest}\nboss:{{SHA}}{digest}\n")
    (tmp_path / "condor-ledger.secret").write_text(f'proxy_set_header X-Ledger-Secret "{SECRET}";')

    def get(path, login, **headers):
        headers["Authorization"] = "Basic " + base64.b64encode(f"{login}:word".encode()).decode()
        request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", headers=headers)
        request.add_header("Host", "localhost")
        return DIRECT.open(request).read().decode()

    with serving(shared.folder) as said:
        example = (
            (ROOT / "deploy/nginx/condor-ledger.conf")
            .read_text()
            .replace("/etc/nginx", str(tmp_path))
        )
        example = example.replace("127.0.0.1:8618", re.search(r"127.0.0.1:\d+", said)[0])
        folders = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (tmp_path / "nginx.conf").write_text(
            "daemon off; master_process off; pid pid; events {} http { access_log off; "
            + "".join(f"{name}_temp_path {name};" for name in folders)
            + f"server {{ listen 127.0.0.1:{port};\n{example} }} }}"
        )
        command = [
            program("nginx", "/usr/sbin"),
            "-p",
            tmp_path,
            "-c",
            "nginx.conf",
            "-e",
            "stderr",
        ]
        with subprocess.Popen(command) as nginx:
            try:
                wait_until(lambda: is_listening(port), "nginx")
                own = get("/ledger/", "anna", **{"X-Remote-User": "boss"})
                assert ("7,001" in own, "18,006" in own) == (True, False)
                addresses = re.findall(r'(?:href|src|action)="(/[^"]*)', own)
                assert all(address.startswith("/ledger/") for address in addresses)
                assert "plotly.js" in get(next(a for a in addresses if "plotly" in a), "anna")
                assert "18,006" in get("/ledger/", "boss")
                with pytest.raises(urllib.error.HTTPError, match="403"):
                    get("/ledger/books", "anna")
            finally:
                nginx.terminate()
