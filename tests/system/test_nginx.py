"""The dashboard behind a real nginx with TLS, in a browser."""

import base64
import hashlib
import re
import subprocess

from support.dashboard import browser_page, serving
from support.pool import wait_until
from support.roles import SECRET
from support.services import free_port, is_listening, program, running
from support.site import ROOT


def nginx_command(folder, port, dashboard):
    digest = base64.b64encode(hashlib.sha1(b"word").digest()).decode()
    (folder / "condor-ledger.passwd").write_text(f"anna:{{SHA}}{digest}\nboss:{{SHA}}{digest}\n")
    (folder / "condor-ledger.secret").write_text(f'proxy_set_header X-Ledger-Secret "{SECRET}";')
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key -out certificate"
    subprocess.run(
        [program("openssl"), *request.split()], cwd=folder, check=True, capture_output=True
    )
    example = (ROOT / "deploy/nginx/condor-ledger.conf").read_text()
    for ours, theirs in (
        ("/etc/nginx", folder),
        ("127.0.0.1:8618", dashboard),
        ("X-Remote-User", "X-Login"),
    ):
        example = example.replace(ours, str(theirs))
    folders = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid pid; events {} http { access_log off; "
        + "".join(f"{name}_temp_path {name};" for name in folders)
        + f"server {{ listen 127.0.0.1:{port} ssl; ssl_certificate certificate; ssl_certificate_key key;"
        + f"\n{example} }} }}"
    )
    return [program("nginx", "/usr/sbin"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]


def logged_in(name, **headers):
    login = {"username": name, "password": "word"}
    return browser_page(
        1280, http_credentials=login, ignore_https_errors=True, extra_http_headers=headers
    )


def test_a_shared_link_shows_each_reader_their_own_part(shared, tmp_path):
    site, port = shared.copy(tmp_path), free_port()
    url = f"https://127.0.0.1:{port}/ledger"
    text = site.config.read_text().replace("http://localhost/ledger", url)
    site.configure(text + 'user_header = "X-Login"\n')
    with serving(site.folder) as said:
        dashboard = re.findall(r"127.0.0.1:\d+", said.replace(url, ""))[0]
        with running(nginx_command(tmp_path, port, dashboard), tmp_path / "log"):
            wait_until(lambda: is_listening(port), "nginx")
            with logged_in("boss") as page:
                page.goto(url)
                assert "18,006" in page.inner_text(".tiles")
                page.locator("#usage_by_party").get_by_role("link", name="muons").click()
                page.wait_for_selector(".chart .bars")
                assert ("13,003" in page.inner_text(".tiles"), page.faults) == (True, [])
                link = page.url
            assert link.startswith(f"{url}/")
            with logged_in("anna", **{"X-Login": "boss", "X-Remote-User": "boss"}) as page:
                page.goto(link)
                page.wait_for_selector(".chart .bars")
                shown = page.content()
                assert ("7,001" in shown, "13,003" in shown, page.faults) == (True, False, [])
                assert page.goto(f"{url}/books").status == 403
