"""How mail reaches a real relay: encrypted, unless it stays on this machine or the site says so."""

import re
import ssl
import subprocess
import sys

import pytest
from aiosmtpd.smtp import AuthResult

from condor_ledger.config.loading import load_config
from condor_ledger.config.schedule import parse_relay
from condor_ledger.errors import LedgerError, UsageError
from condor_ledger.health import mail
from support.services import Airflow, Mailbox, free_port, program, smtp_server
from support.site import ROOT

LETTER = mail.Mail("the report", ["dean@example.org"], "March", "Hello", [])
LOGIN = 'smtp_user = "ledger"\nsmtp_password_file = "password"\n'


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """It signs itself, and is good for 127.0.0.1 but not for localhost."""
    folder = tmp_path_factory.mktemp("relay")
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem"
    request += " -out ca.pem -subj /CN=relay -addext subjectAltName=IP:127.0.0.1"
    command = [program("openssl"), *request.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "ca.pem"


@pytest.fixture
def tls(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_name("key.pem"))
    return context


@pytest.fixture
def far_away(monkeypatch):
    """The tests' relays all listen on loopback."""
    monkeypatch.setattr(mail, "_is_on_loopback", lambda _: False)


def send(site, port, keys="", host="127.0.0.1"):
    site.configure(
        f'[schedule]\nsmtp_server = "{host}:{port}"\nmail_from = "a@example.org"\n{keys}'
    )
    return mail.send_through_relay(load_config(site.config), LETTER)


def test_the_manuals_example_reaches_a_submission_port(
    site, tls, certificate, far_away, monkeypatch
):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    example = re.search(r"(?s)```toml\n(.*?)```", (ROOT / "docs/alerts.md").read_text())[1]
    with smtp_server(tls_context=tls, require_starttls=True) as relay:
        site.configure(example.replace("smtp.example.org:587", f"127.0.0.1:{relay.port}"))
        assert load_config(site.config).schedule.smtp_server.startswith("127.0.0.1:")
        assert mail.send_through_relay(load_config(site.config), LETTER) == []
    assert relay.were_encrypted == [True]


@pytest.mark.parametrize("way", ["tls_context", "ssl_context"], ids=["STARTTLS", "port 465"])
def test_a_certificate_needs_a_known_ca_and_the_relays_name(
    site, tls, certificate, far_away, monkeypatch, way
):
    trust = f'smtp_ca_file = "{certificate}"'
    with smtp_server(**{way: tls}) as relay:
        if way == "ssl_context":
            monkeypatch.setattr(mail, "TLS_PORT", relay.port)
        with pytest.raises(LedgerError, match=r"self.signed.*smtp_ca_file"):
            send(site, relay.port)
        with pytest.raises(LedgerError, match="not valid for 'localhost'"):
            send(site, relay.port, trust, host="localhost")
        send(site, relay.port, trust)
    assert relay.were_encrypted == [True]


def test_another_machine_gets_clear_text_only_if_the_site_says_so(site, tls, far_away):
    with smtp_server() as plain, smtp_server(tls_context=tls) as untrusted:
        with pytest.raises(LedgerError, match=r"offers no STARTTLS.*smtp_starttls = false"):
            send(site, plain.port)
        for relay in (plain, untrusted):
            send(site, relay.port, "smtp_starttls = false")
            assert relay.were_encrypted == [False]


def test_this_machines_own_relay_needs_no_setting(site, tls):
    with smtp_server() as plain, smtp_server(tls_context=tls) as self_signed:
        for relay in (plain, self_signed):
            send(site, relay.port, host="localhost")
            with pytest.raises(LedgerError):
                send(site, relay.port, "smtp_starttls = true")
    assert (plain.were_encrypted, self_signed.were_encrypted) == ([False], [True])


def test_a_password_goes_only_to_a_relay_that_has_proved_itself(site, tls, certificate):
    logins = []

    def check_login(server, session, envelope, mechanism, given):
        logins.append(tuple(given))
        return AuthResult(success=tuple(given) == (b"ledger", b"open sesame"), handled=False)

    site.write("password", "wrong\n").chmod(0o600)
    options = {"authenticator": check_login, "auth_require_tls": False}
    with smtp_server(**options) as plain, smtp_server(tls_context=tls, **options) as relay:
        with pytest.raises(LedgerError, match="never sent in clear"):
            send(site, plain.port, LOGIN + "smtp_starttls = false")
        with pytest.raises(LedgerError, match="CERTIFICATE_VERIFY_FAILED"):
            send(site, relay.port, LOGIN)
        assert logins == []
        trusting = f'{LOGIN}smtp_ca_file = "{certificate}"'
        with pytest.raises(LedgerError, match="535"):
            send(site, relay.port, trusting)
        site.write("password", "\ufeffopen sesame\r\n")
        send(site, relay.port, trusting)
    assert (plain.were_encrypted, relay.were_encrypted) == ([], [True])


def test_a_relay_that_wants_a_login_does_not_discredit_the_addresses(site, monkeypatch):
    async def refuse(*_):
        return "530 Authentication required"

    monkeypatch.setattr(Mailbox, "handle_RCPT", lambda a, b, c, d, e, f: refuse())
    with smtp_server() as relay, pytest.raises(LedgerError, match="Authentication required"):
        send(site, relay.port)


def test_addresses_of_relays_and_files_of_cas(site):
    assert parse_relay("smtp.example.org") == ("smtp.example.org", 25)
    assert parse_relay("[::1]:587") == ("::1", 587)
    for text in ("relay:99999", "relay:smtp", "smtp://relay:587", ":25", "me@relay", "::1"):
        site.configure(f'schedule.smtp_server = "{text}"')
        with pytest.raises(UsageError, match="smtp_server: write host or host:port"):
            load_config(site.config)
    for name in ("missing.pem", site.config.name):
        with pytest.raises(UsageError, match=f"{name}: cannot read the relay's CA"):
            send(site, free_port(), f'smtp_ca_file = "{name}"')


THROUGH_AIRFLOW = """
import os, sys
from condor_ledger.config.model import Config
from condor_ledger.errors import LedgerError
from condor_ledger.health import mail
from condor_ledger.pipeline import airflow

def send(address):
    os.environ["AIRFLOW_CONN_SMTP_DEFAULT"] = f"smtp://{address}"
    config = Config.model_validate({"schedule": {"mail_from": "a@example.org"}})
    try:
        airflow.send_through_connection(config, mail.Mail("it", ["b@example.org"], "s", "t", []))
    except LedgerError as error:
        print(error)

airflow.TLS_PORT = int(sys.argv[1])
for address in sys.argv[2:]:
    send(address)
"""


def test_an_airflow_connection_needs_only_host_and_port(site, tls, certificate):
    environment = Airflow(site.folder / "airflow", site.config).env
    with (
        smtp_server(ssl_context=tls) as wrapped,
        smtp_server(tls_context=tls) as upgraded,
        smtp_server() as plain,
    ):
        addresses = [f"127.0.0.1:{relay.port}" for relay in (wrapped, upgraded, plain)]
        addresses += [f"localhost:{upgraded.port}", f"{addresses[0]}?disable_tls=true"]
        addresses += [f"{addresses[2]}?disable_tls=true&disable_ssl=true"]
        output = subprocess.check_output(
            [sys.executable, "-c", THROUGH_AIRFLOW, str(wrapped.port), *addresses],
            env=environment | {"SSL_CERT_FILE": str(certificate)},
            text=True,
        )
    assert "STARTTLS extension not supported" in output
    assert "not valid for 'localhost'" in output
    encrypted = [relay.were_encrypted for relay in (wrapped, upgraded, plain)]
    assert encrypted == [[True, True], [True], [False]]
