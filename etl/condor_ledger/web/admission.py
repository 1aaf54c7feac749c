"""Who is asking: the holder of the printed link, or whoever the site's login proxy names."""

import hmac
import ipaddress
import secrets
import shlex
from dataclasses import dataclass
from urllib.parse import urlsplit

from werkzeug.exceptions import BadRequest, Forbidden
from werkzeug.wrappers import Request, Response

from condor_ledger.config.dashboard import Dashboard
from condor_ledger.config.secret_files import read_secret
from condor_ledger.errors import UsageError

_SHORTEST_SECRET = 16


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _is_equal(given: str | None, secret: str) -> bool:
    return hmac.compare_digest((given or "").encode(errors="replace"), secret.encode())


@dataclass(frozen=True)
class Admission:
    settings: Dashboard
    # The proxy's secret, or else the link's token.
    secret: str

    @classmethod
    def of(cls, settings: Dashboard) -> "Admission":
        if not (path := settings.proxy_secret_file):
            return cls(settings, secrets.token_urlsafe(24))
        if len(secret := read_secret(path, "the proxy's secret").strip()) < _SHORTEST_SECRET:
            raise UsageError(
                f"{path} is too short for a secret. Fill it with: "
                f"(umask 077; openssl rand -hex 32 > {shlex.quote(str(path))})"
            )
        return cls(settings, secret)

    @property
    def _cookie(self) -> str:
        """Cookies ignore ports, so two dashboards on one machine need two names."""
        return f"ledger-{hmac.new(self.secret.encode(), b'', 'sha256').hexdigest()[:8]}"

    def _check_host(self, request: Request) -> None:
        """Another site's page must not reach this one through a name that it points here."""
        try:
            host = urlsplit(f"//{request.headers.get('Host', '')}").hostname or ""
        except ValueError:
            host = ""
        url = self.settings.url
        if not (host == urlsplit(url).hostname if url else is_loopback(host)):
            raise BadRequest("This is not the name under which the dashboard is served.")

    def login_of(self, request: Request) -> str | None:
        """None stands for the holder of the link. Anyone else is refused."""
        self._check_host(request)
        if self.settings.url:
            login = request.headers.get(self.settings.user_header, "").strip()
            if not (login and _is_equal(request.headers.get("X-Ledger-Secret"), self.secret)):
                raise Forbidden("Open the dashboard through the site's login.")
            return login.encode("latin-1").decode(errors="replace")
        offered = (request.args.get("token"), request.cookies.get(self._cookie))
        if not any(_is_equal(each, self.secret) for each in offered):
            raise Forbidden(
                "Open the link that condor-ledger serve printed. Each start has a new one."
            )
        return None

    def remember(self, request: Request, response: Response) -> None:
        if not self.settings.url and _is_equal(request.args.get("token"), self.secret):
            response.set_cookie(self._cookie, self.secret, httponly=True, samesite="Lax")
