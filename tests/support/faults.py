"""What the tests of crashes and full disks share."""

import shutil
import subprocess

import pytest

from support.site import COMMAND, Site

DAY = 86400


def copy_of(site, name):
    return Site(shutil.copytree(site.folder, site.folder.with_name(name)))


def clean_books(site):
    clean = copy_of(site, "clean")
    clean.cli("run")
    return clean.books()


@pytest.fixture(scope="module")
def expected(built_recording):
    """The books of the recorded site."""
    return built_recording.books()


def start(site, *arguments):
    quiet = subprocess.DEVNULL
    return subprocess.Popen([COMMAND, *arguments], cwd=site.folder, stdout=quiet, stderr=quiet)
