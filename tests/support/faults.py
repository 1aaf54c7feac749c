"""What the tests of crashes and full disks share."""

import shutil
import subprocess

import pytest

from support.site import COMMAND, RECORDED, Site

DAY = 86400


def copy_of(site, name):
    return Site(shutil.copytree(site.folder, site.folder.with_name(name)))


def clean_books(site):
    clean = copy_of(site, "clean")
    clean.cli("run")
    return clean.books()


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    """The books of the recorded site."""
    return clean_books(Site(shutil.copytree(RECORDED, tmp_path_factory.mktemp("whole") / "site")))


def start(site, *arguments):
    quiet = subprocess.DEVNULL
    return subprocess.Popen([COMMAND, *arguments], cwd=site.folder, stdout=quiet, stderr=quiet)
