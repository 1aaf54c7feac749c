"""The tables as people save them."""

import re
from datetime import date
from decimal import Decimal as D

import pytest

from condor_ledger.config.loading import load_config
from condor_ledger.config.tables.host_table import read_host_table
from condor_ledger.errors import UsageError
from condor_ledger.transform.billing_rules import read_billing_rows


def rows(campus, **tables):
    campus.tables(**tables)
    return read_billing_rows(load_config(campus.config))


@pytest.mark.parametrize(
    "written",
    [
        "1.234,50 \u20ac",
        "\u20ac1,234.50",
        "EUR 1 234,5",
        "1\u202f234,50\u00a0\u20ac",
        "1'234.50",
        "1234.5 eur",
    ],
)
def test_money_is_read_exactly(campus, written):
    table = f"Project;Unit;Amount\nbio;Money;{written}\nTotal;;{written}\n"
    (row,) = rows(campus, rates="resource,rate\ncore_hours,1\n", allocations=table)["allocations"]
    assert (row["unit"], row["amount"]) == ("money", D("1234.50"))


def test_one_cell_settles_the_decimal_mark_and_the_order_of_day_and_month(campus):
    table = "resource;rate;valid from;valid to\nCore hours;1,250 \u20ac;04/01/2025;03/31/2026\n"
    table += "GPU-hour;0,1;04/01/2026;\n"
    assert [(row["rate"], row["valid_from"]) for row in rows(campus, rates=table)["rates"]] == [
        (D("1.25"), date(2025, 4, 1)),
        (D("0.1"), date(2026, 4, 1)),
    ]


def test_a_project_table_takes_other_headers_and_copied_addresses(campus):
    table = 'Project,Cost center,E-mail\nbio,0052,"Head <a@example.org>, Deputy <b@example.org>"\n'
    (row,) = rows(campus, projects=table)["projects"]
    assert (row["cost_centre"], row["emails"]) == ("0052", ["a@example.org", "b@example.org"])


def test_a_condition_keeps_its_quotes(campus):
    table = "resource,rate,condition\ncore_hours,1,vo = 'a  b'\ngpu_hours,1,vo = \u2018a\u2019\n"
    assert [row["condition_sql"] for row in rows(campus, rates=table)["rates"]] == [
        "(vo = 'a  b'\n)",
        "(vo = 'a'\n)",
    ]


def test_a_host_table_may_have_a_total_and_hosts_without_a_score(site):
    table = site.write("hosts.csv", "host,score,cores\nwn1,80,8\nwn2,,4\nTotal,80,12\n")
    assert [(r["score_per_core"], r["cores"]) for r in read_host_table(table, "HEPSPEC")] == [
        (10, 8),
        (None, 4),
    ]
    for text, words in {
        "host,HS06,cores\nwn1,80,8\n": "Did you mean score",
        "Host,Score,vCPU\nwn1,80,8\n": "Did you mean cores",
        "Host,Score,CPU-Kerne\nwn1,80,8\n": "Did you mean cores",
        "host,cpu_model,score\n*,AMD EPYC 9654,21.6\n": "takes every host",
    }.items():
        with pytest.raises(UsageError, match=words):
            read_host_table(site.write("hosts.csv", text), "HEPSPEC")


CONDITION = "resource;rate;condition\ncore_hours;1;"


@pytest.mark.parametrize(
    ("name", "table", "message"),
    [
        ("rates", "resource,rate\ncpu_hours,1\n", "line 2: resource 'cpu_hours' is unknown"),
        (
            "rates",
            "resource,rate\ncore_hours,$1\n",
            "line 2: rate '$1' is in $, and billing.currency is EUR",
        ),
        ("rates", "resource,rate\ncore_hours,2 ct\n", "'2 ct' is not a plain number"),
        ("rates", "resource,rate\ncore_hours,#DIV/0!\n", "'#DIV/0!' is a spreadsheet's error"),
        ("rates", "resource,rate\ncore_hours,-1\n", "line 2: rate is -1"),
        (
            "rates",
            "resource,rate\ncore_hours,1\ncore_hours,2\n",
            "line 3: A rate of core_hours also stands",
        ),
        ("rates", "resource,rate,valid_to\ncore_hours,1,01/02/2026\n", "is ambiguous"),
        ("rates", CONDITION + "corse > 1", "line 2: the condition reads corse, which is no column"),
        (
            "rates",
            CONDITION + "(select count(*) from 'secrets.csv') > 0",
            "only the job's own columns",
        ),
        ("rates", CONDITION + "exists (from read_text('secrets'))", "only the job's own columns"),
        ("rates", CONDITION + "true from read_text('secrets')", "not one SQL expression"),
        ("rates", CONDITION + "true) or (false", "not one SQL expression"),
        ("rates", CONDITION + "true union select true", "not one SQL expression"),
        ("rates", CONDITION + "getenv('HOME') = owner", "calls getenv"),
        ("rates", CONDITION + "random() < 0.5", "calls random"),
        ("projects", "project,aliases\nbio,\nchem,BIO\n", "line 3: BIO also stands on line 2"),
        (
            "projects",
            "project,email\nbio,nobody\n",
            "line 2: email 'nobody' is not one mail address",
        ),
        (
            "members",
            "project,user,accounting_group\nbio,,\n",
            "line 2: user and accounting_group are empty",
        ),
        ("members", "project,user\nbio,Ann Other\n", "is no account's name"),
        (
            "allocations",
            "project,unit,amount\nbio,core_hours,5 \u20ac\n",
            "is money, and its unit is hours",
        ),
        (
            "allocations",
            "project,unit,amount\nbio,money,5\n",
            "line 2: an allocation of money needs rates",
        ),
        ("allocations", "project,unit,amount\nbio,gpu_hours,500.000\n", "can be read two ways"),
        ("manual_charges", "month,project,amount,reason\n2026-03,bio,1.200,Disk\n", "two ways"),
        ("allocations", "project,unit,amount\nbio,gpu_hours,5\nBio,gpu_hours,5\n", "For a top-up"),
    ],
)
def test_what_is_refused_is_named_with_its_line(campus, name, table, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        rows(campus, **{name: table})


@pytest.mark.parametrize("title", ["Project,,Finance,", "Project:,Recharge 2026"])
def test_a_title_that_names_a_column_is_no_header(campus, title):
    table = f"{title}\nproject,title,cost_centre,rate_factor\nbio,Biology,100,1.55\n"
    (row,) = rows(campus, projects=table)["projects"]
    assert (row["project"], row["cost_centre"], row["rate_factor"]) == ("bio", "100", D("1.55"))


def test_a_comment_that_lists_more_columns_is_no_header(campus):
    table = "resource,rate\ncore_hours,0.1\n# note,resource,rate,valid_from\n"
    assert [row["rate"] for row in rows(campus, rates=table)["rates"]] == [D("0.1")]
