"""Secrets that other accounts could read."""

import os
import re
import subprocess

import pytest

from condor_ledger.config.loading import load_config
from condor_ledger.config.secret_files import read_secret, require_private
from condor_ledger.errors import SourceError, UsageError
from condor_ledger.health.mail import Mail, send_through_relay
from condor_ledger.sources.remote.queries import environment_for
from condor_ledger.web.admission import Admission
from support.ads import job
from support.services import free_port, program
from support.site import ROOT

PROXY = 'dashboard = {url = "https://example.org", proxy_secret_file = "my keys/secret"}'


def follow(error):
    """Run the command that the message ends with."""
    subprocess.run(str(error).partition("run: ")[2], shell=True, check=True)


@pytest.mark.parametrize("mode", [0o644, 0o604, 0o666, 0o602])
def test_the_chmod_line_mends_a_refused_secret(site, mode):
    (path := site.write("it's secret", "sesame")).chmod(mode)
    (link := site.folder / "link").symlink_to(path)
    with pytest.raises(UsageError, match="chmod o= ") as refusal:
        read_secret(link, "a password")
    follow(refusal.value)
    assert read_secret(link, "a password") == "sesame"


def test_a_group_an_open_folder_and_an_empty_file_are_no_leak(site):
    site.write("tokens/pool", "sesame").chmod(0o640)
    site.write("tokens/.gitkeep", "").chmod(0o644)
    (site.folder / "tokens").chmod(0o755)
    require_private(site.folder / "tokens", "tokens")
    with pytest.raises(UsageError, match="cannot read a password: No such file"):
        read_secret(site.folder / "missing", "a password")


def test_the_proxys_secret_and_the_mail_password(site):
    site.write("my keys/secret", "s" * 32).chmod(0o644)
    site.configure(f"""{PROXY}
        [schedule]
        smtp_server = "127.0.0.1:{free_port()}"
        mail_from = "ledger@example.org"
        smtp_user = "ledger"
        smtp_password_file = "my keys/secret"
    """)
    config = load_config(site.config)
    with pytest.raises(UsageError, match=r"the proxy's secret.*chmod"):
        Admission.of(config.dashboard)
    with pytest.raises(UsageError, match=r"the mail password.*chmod"):
        send_through_relay(config, Mail("a mail", ["a@example.org"], "", "", []))


@pytest.mark.parametrize(
    "key",
    [
        'token_directory = "{}"',
        'htcondor.SEC_TOKEN_DIRECTORY = "{}"',
        'htcondor.scitokens_file = "{}/a"',
        'htcondor.AUTH_SSL_CLIENT_KEYFILE = "{}/a"',
        'htcondor.SEC_PASSWORD_FILE = "{}/a"',
    ],
)
def test_credentials_for_htcondor(site, key):
    for name in ("keys/a", "keys/b", "public.pem"):
        site.write(name, "text").chmod(0o644)
    public = f'htcondor.AUTH_SSL_CLIENT_CAFILE = "{site.folder}/public.pem"'
    site.configure(f"[benchmarks]\n{key.format(site.folder / 'keys')}\n{public}")
    access = load_config(site.config).benchmarks
    with pytest.raises(SourceError) as refusal:
        environment_for(access)
    follow(refusal.value)
    environment_for(access)


def test_an_open_token_costs_only_its_own_source(site):
    site.write("tokens/pool", "sesame").chmod(0o644)
    site.append("history", job(1))
    site.configure(f"""
        sources.far = {{collector = "127.0.0.1:{free_port()}", token_directory = "tokens"}}
        sources.ap.history = "history"
    """)
    assert f"chmod o= {site.folder}/tokens/pool" in site.cli("run", status=1).err
    assert site.value("select count(*) from jobs") == 1


def test_the_manuals_recipe_makes_private_files_under_any_umask(site):
    program("openssl")
    manual = (ROOT / "docs/dashboard.md").read_text()
    recipe = re.search(r"(?s)```sh\ncd /etc/condor-ledger\n(openssl.*?)```", manual)[1]
    recipe = recipe.replace("-o condor-ledger", f"-o {os.geteuid()}").replace("/etc/nginx/", "")
    subprocess.run(["sh", "-ec", recipe], cwd=site.folder, umask=0, check=True)
    secret = read_secret(site.folder / "proxy.secret", "the secret").strip()
    assert len(secret) == 64
    line = read_secret(site.folder / "condor-ledger.secret", "the secret")
    assert line == f'proxy_set_header X-Ledger-Secret "{secret}";\n'
