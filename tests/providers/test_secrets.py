import json
from urllib.parse import quote

import pytest

from vibenb.providers.secrets import Scrubber

SECRET = 'Zx9/"q+81kLm'


@pytest.mark.parametrize(
    "name",
    [
        "OPENAI_API_KEY",
        "OPENAI_API_KEY_2",
        "HF_TOKEN",
        "PGPASSWORD",
        "my_secret",
        "AWS_SECRET_ACCESS_KEY",
        "NAMED",
    ],
)
def test_a_secret_is_masked_in_each_of_its_spellings(name):
    scrubber = Scrubber({name: f"{SECRET}\n"}, ["NAMED"])
    assert (
        scrubber.text(f"{SECRET} {quote(SECRET, safe='')} {json.dumps(SECRET)}")
        == '[redacted] [redacted] "[redacted]"'
    )


@pytest.mark.parametrize(
    "env",
    [
        {"OPENAI_API_KEY": "test"},
        {"OPENAI_API_KEY": ""},
        {"POSTGRES_PASSWORD": "password"},
        {"PWD": "/home/ada/work"},
        {"TOKEN_FILE": "/home/ada/work"},
        {"MAX_TOKENS": "10000000"},
        {"GIT_AUTHOR_NAME": "Ada Lovelace"},
        {"SORT_KEY": "customer_name"},
    ],
)
def test_ordinary_text_is_left_alone(env):
    text = "A test password of Ada Lovelace, in /home/ada/work: 10000000 by customer_name"
    assert Scrubber(env).text(text) == text


def test_credentials_in_urls_are_masked():
    env = {"DATABASE_URL": "postgres://ada:pass1@db/x", "HTTPS_PROXY": "http://me:long%40password@proxy"}
    assert (
        Scrubber(env).text(f"{env['DATABASE_URL']} long@password") == "postgres://[redacted]@db/x [redacted]"
    )


def test_values_are_masked_throughout_and_otherwise_untouched():
    scrubber, clean = Scrubber({"A_KEY": SECRET}), {"a": [1, None, "b"]}
    assert scrubber.value(clean) is clean
    assert scrubber.value({SECRET: [1, {"a": f"x{SECRET}"}]}) == {"[redacted]": [1, {"a": "x[redacted]"}]}


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("JIRA_PROJECT_KEY", "PAYMENTS", False),
        ("JIRA_ISSUE_KEY", "PAYMENTS-1234", False),
        ("SONAR_PROJECT_KEY", "com.acme:payments", False),
        ("S3_OBJECT_KEY", "reports/2027/summary.csv", False),
        ("PRIMARY_KEY", "customerId", False),
        ("FIRST_PASS_MODEL", "gpt-6-luna", False),
        ("AUTH_DOMAIN", "login.example.com", False),
        ("DB_SECRET_ID", "prod/payments", False),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/srv/account.json", False),
        ("DB_PASSWORD", "PAYMENTS", True),
        ("DB_PASSWORD", "hunter2", True),
        ("DB_PASS_PROD", "swordfish", True),
        ("REDIS_AUTH", "swordfish", True),
        ("ENCRYPTION_KEY", "correct horse battery", True),
        ("SHOP_KEY", "Summer2027!", True),
        ("SHOP_KEY", "sk-live-shop", True),
        ("SHOP_KEY", "correcthorsebattery", True),
        ("PRIMARY_KEY", "4f9a1c7e2b8d6035", True),
        ("AWS_ACCESS_KEY_ID", "AKIAIOSFODNN7EXAMPLE", True),
    ],
)
def test_a_variable_is_judged_by_its_name_and_its_value(name, value, secret):
    found = set()
    masked = Scrubber({name: value}).value({"said": [f"It is {value}."]}, found)
    assert (masked["said"], found) == (
        (["It is [redacted]."], {name}) if secret else ([f"It is {value}."], set())
    )


def test_a_secret_is_also_found_as_a_number():
    scrubber = Scrubber({"DOOR_PASSWORD": "48151623"})
    assert scrubber.value([48151623, 0.48151623]) == ["[redacted]", 0.48151623]
