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
