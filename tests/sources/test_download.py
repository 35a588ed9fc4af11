import ipaddress
import ssl
from datetime import UTC, datetime, timedelta

import pytest
import requests
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from fred_server import KEY, FredServer

from regimecast.errors import RegimecastError
from regimecast.settings import Settings
from regimecast.sources import download
from regimecast.sources.fetch import fetch

GS10 = Settings(source={"kind": "fred"}, series=["GS10"])


@pytest.fixture
def secure(fred, tmp_path, monkeypatch):
    """FRED over HTTPS, with a certificate in root.pem that nobody has vouched for."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=stand-in")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (tmp_path / "root.pem").write_bytes(certificate.public_bytes(pem))
    (tmp_path / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "root.pem", tmp_path / "key.pem")
    with FredServer(fred.series, tls) as server:
        monkeypatch.setenv("FRED_API_URL", server.environment["FRED_API_URL"])
        yield server


@pytest.fixture
def proxy(monkeypatch):
    with FredServer() as server:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, server.url.replace("://", "://me:secret@"))
        yield server


def failure():
    with pytest.raises(RegimecastError) as caught:
        fetch(GS10)
    assert KEY not in str(caught.value) and "secret" not in str(caught.value)
    return str(caught.value)


def test_the_user_agent_is_the_librarys_own(fred):
    fetch(GS10)
    assert fred.agents == {f"python-requests/{requests.__version__}"}


def test_a_compressed_reply(fred):
    fred.always = "gzip"
    assert list(fetch(GS10).series["GS10"].values) == list(fred.series["GS10"].values)


def test_the_size_limit_counts_unpacked_bytes(fred, monkeypatch):
    monkeypatch.setattr(download, "MAX_BYTES", 10_000)
    fred.always = "gzip"
    assert "more than 10,000 bytes" in failure()


def test_an_unknown_certificate_is_named_and_not_retried(secure, waits):
    message = failure()
    assert all(text in message for text in ("certificate cannot be verified", "signed", "REQUESTS_CA_BUNDLE"))
    assert not waits and not secure.requests


def test_the_users_own_root_certificate_is_trusted(secure, tmp_path, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "root.pem"))
    assert list(fetch(GS10).series["GS10"].values) == list(secure.series["GS10"].values)


@pytest.mark.parametrize("file", ["absent.pem", "key.pem"])
def test_a_bundle_without_certificates_is_named_and_not_retried(secure, waits, tmp_path, monkeypatch, file):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / file))
    assert "REQUESTS_CA_BUNDLE" in failure()
    assert not waits


@pytest.mark.parametrize(
    ("status", "words", "attempts"),
    [
        (407, "proxy asks for a login (status 407)", 1),
        (403, "proxy refuses", 1),
        (502, "proxy's status 502", 5),
    ],
)
def test_a_proxy_that_opens_no_tunnel(secure, proxy, status, words, attempts):
    proxy.tunnel_status = status
    assert words in failure()
    assert len(proxy.requests) == attempts


def test_a_proxy_that_wants_a_login_for_plain_http(fred, proxy):
    proxy.always = "407"
    assert "proxy asks for a login (status 407)" in failure()
    assert len(proxy.requests) == 1


def test_a_proxy_that_is_down_is_named(fred, proxy):
    proxy.shutdown()
    proxy.server_close()
    assert "(at the proxy)" in failure()


@pytest.mark.parametrize("fault", ["silent", "drip"])
def test_a_slow_reply_ends_at_the_deadline(fred, fault):
    fred.always = fault
    with pytest.raises(RegimecastError, match=r"failed 1 time, last with: no reply within 0\.2 s"):
        fetch(Settings(source={"kind": "fred", "timeout": 0.2, "retries": 0}, series=["GS10"]))
