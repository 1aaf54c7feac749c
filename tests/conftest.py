import os
import shutil
import signal
import subprocess
from unittest import mock

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from condor_ledger.storage import database
from support import pool as live
from support.ads import job
from support.site import RECORDED, Site

pytest_plugins = ["support.documents", "support.faults", "support.planted", "support.roles"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
os.environ.pop("CONDOR_LEDGER_CONFIG", None)
# A shell starts background jobs with Ctrl-C ignored, and the tests that send it would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Debian's testing release changes daily, and a broken day there must not stop our work.
NOT_INSTALLABLE = "cannot be installed today, so only the older daemons are tested"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if (
        report.skipped
        and os.environ.get("CI") == "true"
        and NOT_INSTALLABLE not in str(report.longrepr)
    ):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI. {report.longrepr[2]}"
    return report


@pytest.fixture(autouse=True, scope="session")
def one_thread_for_small_builds():
    """Commands that run as processes of their own, and tests that set `threads`, are as a site has them."""
    settings_for = database.settings_for

    def one_thread(limits):
        return settings_for(limits) | ({} if limits and limits.threads else {"threads": 1})

    with mock.patch.object(database, "settings_for", one_thread):
        yield


@pytest.fixture
def site(tmp_path):
    """An empty folder."""
    return Site(tmp_path / "site")


@pytest.fixture
def recorded(tmp_path):
    """A copy of what a real pool wrote, with its configuration. Nothing is loaded yet."""
    return Site(shutil.copytree(RECORDED, tmp_path / "recorded"))


@pytest.fixture(scope="session")
def one_job(tmp_path_factory):
    """A built site with `job()` alone. A test that changes it takes a copy."""
    site = Site(tmp_path_factory.mktemp("one-job") / "site")
    site.load(job())
    return site


@pytest.fixture(scope="session")
def built_recording(tmp_path_factory):
    """The same for `recorded` after its first run."""
    site = Site(shutil.copytree(RECORDED, tmp_path_factory.mktemp("built") / "recorded"))
    site.cli("run")
    return site


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory, worker_id):
    """One folder for all workers of this test run."""
    base = tmp_path_factory.getbasetemp()
    return base if worker_id == "master" else base.parent


@pytest.fixture(scope="session")
def demo(shared_folder):
    """The demo site after `condor-ledger demo`. Tests share it, so they must not change it."""
    with FileLock(shared_folder / "demo.lock"):
        if not (output := shared_folder / "demo.out").exists():
            output.write_text(Site(shared_folder).process("demo").out)
    site = Site(shared_folder / "demo")
    site.output = output.read_text()
    return site


def is_wanted(item):
    """On two cores, the whole suite takes longer than CI may. THOROUGH=1 runs all of it."""
    is_on_newer_daemons = "pool" in item.fixturenames and "[25" in item.name
    if os.environ.get("THOROUGH"):
        # Airflow does the same whichever daemons it reads.
        return not (is_on_newer_daemons and item.path.name == "test_airflow.py")
    return not (is_on_newer_daemons or item.get_closest_marker("thorough"))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if is_wanted(item)]
    # One worker runs the pool, and its tests in order, while the others do the rest.
    for item in items:
        if "pool" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("pool"))


@pytest.fixture(scope="session", params=live.RELEASES)
def pool(request):
    """Real HTCondor daemons on loopback; see tests/pool/pool."""
    if os.geteuid() != 0:
        pytest.skip("the live HTCondor pool runs in a chroot, which needs root")
    live.select(request.param)
    with FileLock(live.LOCK):
        try:
            live.control("build", timeout=900)
        except subprocess.SubprocessError:
            if request.param == live.RELEASES[0]:
                raise
            pytest.skip(f"HTCondor {request.param} {NOT_INSTALLABLE}")
        live.control("reset")
        try:
            live.control("up")
            yield live
        finally:
            live.control("down")
