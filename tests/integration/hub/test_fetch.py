"""`wsdist fetch`, against servers on loopback."""

import subprocess
import sys
from pathlib import Path

import pytest

from hub.mock_servers import COMMIT, E2E_PATH, FILES, MODEL, read_directory, run_server

pytest_plugins = ["hub.fixtures"]

E2E_FILES = ["devset.csv", "testset.csv", "testset_w_refs.csv", "trainset.csv"]


def test_model_is_fetched_once_into_huggingface_hub_cache(fetch, hub, tmp_path):
    from huggingface_hub import try_to_load_from_cache

    directory = fetch(MODEL).stdout.strip()
    assert read_directory(directory) == FILES
    cache = tmp_path / ".cache/huggingface/hub"
    assert try_to_load_from_cache(MODEL, "config.json", cache) == f"{directory}/config.json"
    hub.requests.clear()
    assert fetch(MODEL).stdout.strip() == directory
    assert hub.requests == []


@pytest.mark.parametrize(
    ("names", "cache"),
    [
        (["XDG_CACHE_HOME"], "XDG_CACHE_HOME/huggingface/hub"),
        (["XDG_CACHE_HOME", "HF_HOME"], "HF_HOME/hub"),
        (["XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE"], "HF_HUB_CACHE"),
    ],
)
def test_cache_variable_precedence_matches_huggingface_hub(fetch, tmp_path, names, cache):
    directory = fetch(MODEL, **{name: f"~/{name}" for name in names}).stdout.strip()
    assert Path(directory) == tmp_path / cache / "models--owner--tiny/snapshots" / COMMIT


def test_custom_certificate_authority_needs_ssl_cert_file(fetch, hub, tmp_path):
    certificate = tmp_path / "site.pem"
    request = "req -x509 -newkey ed25519 -noenc -subj /CN=site -addext subjectAltName=IP:127.0.0.1"
    openssl = Path(sys.executable).with_name("openssl")
    subprocess.run(
        [openssl, *request.split(), "-keyout", certificate, "-out", certificate], check=True
    )
    with run_server(certificate) as mirror:
        mirror.responses = hub.responses
        assert "set SSL_CERT_FILE" in fetch(MODEL, code=2, HF_ENDPOINT=mirror.url).stderr
        directory = fetch(MODEL, HF_ENDPOINT=mirror.url, SSL_CERT_FILE=certificate).stdout.strip()
    assert read_directory(directory) == FILES


def test_token_is_not_sent_to_redirect_target(fetch, hub, storage, tmp_path):
    (tmp_path / "token").write_text("made-up\n")
    fetch(MODEL, HF_HOME=tmp_path)
    assert hub.get_tokens() == {"Bearer made-up"}
    assert storage.get_tokens() == {None}


@pytest.mark.parametrize(
    ("setting", "expected_header"),
    [
        ({"HF_TOKEN": " given\r\n"}, "Bearer given"),
        ({"HUGGING_FACE_HUB_TOKEN": "older"}, "Bearer older"),
        ({"HF_TOKEN": "given", "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"}, None),
    ],
)
def test_token_precedence_matches_huggingface_hub(fetch, hub, tmp_path, setting, expected_header):
    (tmp_path / "token").write_text("made-up\n")
    fetch(MODEL, HF_HOME=tmp_path, **setting)
    assert hub.get_tokens() == {expected_header}


@pytest.mark.parametrize("corruption", ["changed", "truncated"])
def test_corrupt_download_is_discarded_and_next_fetch_works(fetch, storage, tmp_path, corruption):
    valid_response = storage.responses["/weights"]
    body = valid_response[2]
    if corruption == "changed":
        storage.responses["/weights"] = (200, {}, body[::-1])
    else:
        storage.queued_responses["GET", "/weights"] = [
            (200, {"Content-Length": len(body)}, body[:1000]),
            (404, {}, b""),
        ]
    assert "model.safetensors" in fetch(MODEL, code=2).stderr
    assert sorted(file.stat().st_size for file in tmp_path.rglob("blobs/*")) == [2, 8, 14]
    storage.responses["/weights"] = valid_response
    assert read_directory(fetch(MODEL).stdout.strip()) == FILES


def test_concurrent_downloads_leave_one_valid_copy(wsdist, hub_environment, tmp_path):
    processes = [wsdist.start("fetch", MODEL, env=hub_environment) for _ in range(8)]
    outputs = [process.communicate() for process in processes]
    assert [process.returncode for process in processes] == [0] * 8, outputs
    assert read_directory(outputs[0][0].strip()) == FILES
    assert len(list(tmp_path.rglob("blobs/*"))) == len(FILES)


def test_offline_mode_sends_no_request(fetch, hub):
    assert f"wsdist fetch {MODEL}" in fetch(MODEL, code=2, HF_HUB_OFFLINE="true").stderr
    assert hub.requests == []


def test_unreachable_hub_fails_without_retry(fetch, hub):
    hub.shutdown()
    hub.server_close()
    stderr = fetch(MODEL, code=2).stderr
    assert f"cannot download {hub.url}" in stderr
    assert "retrying" not in stderr


@pytest.mark.parametrize(
    ("name", "expected_message"), [("owner/other", "no such model"), ("../tiny", "nor a hub name")]
)
def test_rejects_invalid_model_name(fetch, name, expected_message):
    assert expected_message in fetch(name, code=2).stderr


def test_e2e_is_verified_and_modified_files_are_kept(fetch, storage, public_data, tmp_path):
    published = {name: (public_data / "e2e" / name).read_bytes() for name in E2E_FILES}
    storage.responses |= {f"{E2E_PATH}/{name}": (200, {}, body) for name, body in published.items()}
    assert "CC BY-SA" in fetch("e2e").stderr
    assert read_directory(tmp_path / "data/e2e") == published

    storage.requests.clear()
    fetch("E2E")
    (tmp_path / "data/e2e/devset.csv").write_text("mine")
    assert "devset.csv differs" in fetch("e2e", code=2).stderr
    assert (tmp_path / "data/e2e/devset.csv").read_text() == "mine"
    assert storage.requests == []


def test_data_set_download_resumes(fetch, storage, public_data, tmp_path):
    published = {name: (public_data / "e2e" / name).read_bytes() for name in E2E_FILES}
    storage.responses |= {f"{E2E_PATH}/{name}": (200, {}, body) for name, body in published.items()}
    body = published["devset.csv"]
    storage.queued_responses["GET", f"{E2E_PATH}/devset.csv"] = [
        (503, {"Retry-After": 0}, b"Try later"),
        (200, {"Content-Length": len(body)}, body[:1000]),
    ]
    fetch("e2e")
    assert read_directory(tmp_path / "data/e2e") == published
    assert storage.get_ranges()[:3] == [None, None, "bytes=1000-"]


def test_rejects_mirror_with_wrong_checksum(fetch, storage, tmp_path):
    storage.responses[f"{E2E_PATH}/devset.csv"] = (200, {}, b"<html>Sign in</html>")
    assert "checksum" in fetch("e2e", code=2).stderr
    assert read_directory(tmp_path / "data/e2e") == {}
