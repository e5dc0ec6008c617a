"""Addresses, keys, proxies and certificates. Vendors' own addresses are only checked, never called."""

import base64
import contextlib
import datetime as dt
import ipaddress
import os
import select
import socket
import socketserver
import ssl
import threading
import urllib.request

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.model_server import Answer, ModelServer
from vibenb.errors import SuiteError
from vibenb.providers.base import Endpoint, Message, Request
from vibenb.providers.pool import Pool

HI = (Message("user", "Hi"),)


@pytest.fixture
def other():
    with ModelServer() as server:
        yield server


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google", "openrouter"])
def test_a_missing_key_is_named_before_any_call(provider, tmp_path):
    variable = f"{provider.upper()}_API_KEY"
    pool = Pool({variable: ""}, tmp_path, None, 1, None)
    assert pool.address(Endpoint(provider)).startswith("https://")
    with pytest.raises(SuiteError, match=f"export {variable}="):
        pool.check(Endpoint(provider), Request("m", HI))


@pytest.mark.parametrize(
    ("endpoint", "env", "message"),
    [
        (Endpoint("opnai"), {}, "no provider 'opnai'. Use one of openai"),
        (Endpoint("azure"), {}, "Set AZURE_OPENAI_ENDPOINT"),
        (Endpoint("openai", "localhost:8000"), {}, "`base_url` is not a web address"),
        (Endpoint("openai"), {"OPENAI_BASE_URL": "http://a:port"}, "OPENAI_BASE_URL is not a web address"),
        (Endpoint("openai"), {"OPENAI_API_KEY": "sk-1\nsk-2"}, "Copy the key again"),
        (Endpoint("openai", None, "MY_KEY"), {}, "MY_KEY is not set"),
        (Endpoint("openai", None, "sk-pasted-1234"), {}, "the variable's name, not the key"),
    ],
)
def test_bad_settings_are_refused_before_any_call(endpoint, env, message, make_pool):
    with pytest.raises(SuiteError, match=message) as error:
        make_pool(env).check(endpoint, Request("m", HI))
    assert "sk-" not in str(error.value)


@pytest.mark.parametrize(
    ("provider", "model", "options", "message"),
    [
        ("openai", "gpt-5.5-pro", {"seed": 1}, "no `seed` or `stop`"),
        ("anthropic", "claude-sonnet-4-6", {"seed": 1}, "no `seed`"),
        ("anthropic", "claude-haiku-4-5", {"reasoning_effort": "lots"}, "one of none, minimal"),
        ("google", "gemini-2.5-pro", {"reasoning_effort": "lots"}, "one of none, minimal"),
        ("google", "gemini-3.8-flash", {"messages": (Message("system", "Hi"),)}, "a user's text"),
    ],
)
def test_requests_that_the_api_has_no_way_to_say(provider, model, options, message, tmp_path):
    pool = Pool({f"{provider.upper()}_API_KEY": "test"}, tmp_path, None, 1, None)
    pool.check(Endpoint(provider), Request(model, HI))
    with pytest.raises(SuiteError, match=message):
        pool.check(Endpoint(provider), Request(model, **{"messages": HI, **options}))


@pytest.mark.parametrize(
    "provider", ["openai", "anthropic", "google", "openrouter", "ollama", "vllm", "llamacpp"]
)
def test_another_address_gets_a_key_only_when_the_suite_names_it(provider, other, call, make_pool):
    env = {"OPENROUTER_API_KEY": "sk-or-123456789", "MINE": "  mine-123456789\n"}
    call(endpoint=Endpoint(provider, other.url), pool=make_pool(env))
    call(endpoint=Endpoint(provider, other.url, "MINE"), pool=make_pool(env))
    assert [request.key for request in other.requests] == [None, "mine-123456789"]


def test_a_server_that_wants_a_key_is_explained(other, call):
    other.respond = lambda request: Answer(status=401)
    assert "api_key_env" in str(call(endpoint=Endpoint("openai", other.url)))


def test_a_redirect_is_not_followed(server, other, call):
    server.respond = lambda request: Answer(status=307, headers={"Location": other.url})
    assert other.url in str(call())
    assert not other.requests


def test_credentials_in_the_address_are_sent_and_never_shown(other, call, make_pool):
    endpoint = Endpoint("openai", other.url.replace("//", "//me:p%40ssw0rd-9@") + "/v1/?api_key=abcdefgh1")
    other.respond = lambda request: Answer(f"{request.headers['authorization']} {request.path}", status=400)
    assert str(call(endpoint=endpoint)).endswith("Basic [redacted] /v1/chat/completions?api_key=[redacted]")
    assert base64.b64decode(other.requests[0].headers["authorization"][6:]) == b"me:p@ssw0rd-9"
    assert make_pool().address(endpoint) == f"{other.url}/v1"


def test_azure_has_its_own_key_on_both_routes(other, call, make_pool):
    env = {"AZURE_OPENAI_ENDPOINT": f"{other.url}/", "AZURE_OPENAI_API_KEY": "azure"}
    call(endpoint=Endpoint("azure"), pool=make_pool(env))
    call(endpoint=Endpoint("azure", f"{other.url}/openai/deployments/d?api-version=1"), pool=make_pool(env))
    new, old = other.requests
    assert (new.path, new.key) == ("/openai/v1/chat/completions", "azure")
    assert (old.path, old.headers["api-key"]) == (
        "/openai/deployments/d/chat/completions?api-version=1",
        "azure",
    )


def certificate(folder, name, issuer=None, authority=True):
    """Write NAME.pem and NAME.key. With no issuer it is an authority, as `openssl req -x509` makes one."""
    key, now = ec.generate_private_key(ec.SECP256R1()), dt.datetime.now(dt.UTC)
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    signer, signing_key = issuer or (subject, key)
    day = dt.timedelta(days=1)
    signed = (
        x509.CertificateBuilder(
            signer, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        .add_extension(x509.BasicConstraints(authority and issuer is None, None), True)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False
        )
        .add_extension(x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.SERVER_AUTH]), False)
        .sign(signing_key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (folder / f"{name}.pem").write_bytes(signed.public_bytes(pem))
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / f"{name}.key").write_bytes(secret)
    return subject, key


@pytest.fixture(params=["server", "ca"], ids=["issued", "self-signed"])
def secure(request, tmp_path):
    certificate(tmp_path, "server", certificate(tmp_path, "ca", authority=request.param == "server"))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / f"{request.param}.pem", tmp_path / f"{request.param}.key")
    with ModelServer(tls=context) as server:
        yield server


def test_a_private_authority_is_trusted_only_when_named(secure, call, make_pool, tmp_path):
    assert "Set SSL_CERT_FILE" in str(call(pool=make_pool(secure.env)))
    (tmp_path / "stranger").mkdir()
    certificate(tmp_path / "stranger", "ca")
    stranger = {"SSL_CERT_FILE": str(tmp_path / "stranger" / "ca.pem")}
    assert "Set SSL_CERT_FILE" in str(call(pool=make_pool(secure.env | stranger)))
    assert not secure.requests
    for variable in ({"SSL_CERT_FILE": str(tmp_path / "ca.pem")}, {"SSL_CERT_DIR": str(tmp_path)}):
        assert call(pool=make_pool(secure.env | variable)).content == "Hi"
    assert "Check SSL_CERT_FILE" in str(call(pool=make_pool(secure.env | {"SSL_CERT_FILE": "missing.pem"})))


def test_an_authority_that_serves_as_its_own_server_is_refused_with_the_remedy(call, make_pool, tmp_path):
    certificate(tmp_path, "ca")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "ca.pem", tmp_path / "ca.key")
    with ModelServer(tls=context) as server:
        error = call(pool=make_pool(server.env | {"SSL_CERT_FILE": str(tmp_path / "ca.pem")}))
    assert "basicConstraints=critical,CA:FALSE" in str(error)
    assert not server.requests


def test_plain_calls_follow_the_proxy_variables_of_the_suite(server, other, call, make_pool, monkeypatch):
    call(pool=make_pool({"HTTP_PROXY": other.url.replace("//", "//me:secret@")}))
    call(pool=make_pool({"all_proxy": other.url.removeprefix("http://")}))
    assert [request.path for request in other.requests] == [f"{server.url}/v1/chat/completions"] * 2
    assert other.requests[0].headers["proxy-authorization"] == "Basic bWU6c2VjcmV0"
    monkeypatch.setenv("HTTP_PROXY", other.url)
    call(pool=make_pool({"HTTP_PROXY": other.url, "NO_PROXY": "example.com, 127.0.0.1"}))
    call(pool=make_pool({"HTTP_PROXY": ""}))
    assert len(server.requests) == 2


def test_secure_calls_tunnel_through_the_proxy(secure, call, make_pool, tmp_path):
    asked = []

    class Tunnel(socketserver.BaseRequestHandler):
        def handle(self):
            asked.append(self.request.recv(4096).decode())
            with socket.create_connection(("127.0.0.1", secure.port)) as upstream:
                self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                peers = {self.request: upstream, upstream: self.request}
                with contextlib.suppress(ConnectionError):
                    while (ready := select.select(peers, [], [], 5)[0]) and (data := ready[0].recv(65536)):
                        peers[ready[0]].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        env = {
            "HTTPS_PROXY": f"http://127.0.0.1:{proxy.server_address[1]}",
            "SSL_CERT_FILE": str(tmp_path / "ca.pem"),
        }
        reply = call(pool=make_pool(secure.env | env))
        proxy.shutdown()
    assert reply.content == "Hi"
    assert asked[0].startswith(f"CONNECT 127.0.0.1:{secure.port} ")
    assert secure.key not in asked[0]


def test_certificates_may_lie_in_any_of_a_list_of_folders(secure, call, make_pool, tmp_path):
    listed = os.pathsep.join([str(tmp_path / "absent"), str(tmp_path)])
    assert call(pool=make_pool(secure.env | {"SSL_CERT_DIR": listed})).content == "Hi"
    assert "no certificate in" in str(
        call(pool=make_pool(secure.env | {"SSL_CERT_DIR": str(tmp_path / "absent")}))
    )


def test_the_systems_proxy_applies_where_no_variable_is_set(server, other, call, make_pool, monkeypatch):
    monkeypatch.setattr(urllib.request, "getproxies", lambda: {"http": other.url})  # As on macOS and Windows.
    call()
    call(pool=make_pool({"NO_PROXY": "*"}))
    monkeypatch.setattr(urllib.request, "proxy_bypass", lambda host: True)
    call()
    assert (len(other.requests), len(server.requests)) == (1, 2)
