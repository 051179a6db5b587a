"""`wsdist fetch` recovers from transient errors and from an unusable token."""

import time

import pytest

from hub.mock_servers import CONNECTION_RESET, FILES, MODEL, read_directory

pytest_plugins = ["hub.fixtures"]

CONFIG_PATH = f"/{MODEL}/resolve/main/config.json"
WEIGHTS = FILES["model.safetensors"]
NO_DELAY = {"Retry-After": 0}


def test_retries_transient_status_codes(fetch, hub, storage):
    errors = [(status, NO_DELAY, b"Try later") for status in (408, 429, 500, 502, 503)]
    hub.queued_responses["HEAD", CONFIG_PATH] = errors.copy()
    storage.queued_responses["GET", "/weights"] = errors.copy()
    result = fetch(MODEL)
    assert read_directory(result.stdout.strip()) == FILES
    assert result.stderr.count("retrying in 0 s") == 2 * len(errors)


def test_retries_connection_reset(fetch, hub, storage):
    hub.queued_responses["HEAD", CONFIG_PATH] = [CONNECTION_RESET]
    storage.queued_responses["GET", "/weights"] = [CONNECTION_RESET]
    result = fetch(MODEL)
    assert read_directory(result.stdout.strip()) == FILES
    assert result.stderr.count("retrying in 1 s") == 2


def test_waits_for_retry_after(fetch, hub):
    hub.queued_responses["HEAD", CONFIG_PATH] = [(429, {"Retry-After": 2}, b"")]
    start = time.monotonic()
    assert "retrying in 2 s" in fetch(MODEL).stderr
    assert time.monotonic() - start >= 2


def test_stops_after_five_retries(fetch, hub):
    hub.responses[CONFIG_PATH] = (429, NO_DELAY, b"")
    assert "too many requests" in fetch(MODEL, code=2).stderr
    assert len(hub.requests) == 6


@pytest.mark.parametrize("delay", [3600, "Fri, 31 Dec 2100 23:59:59 GMT"])
def test_fails_immediately_if_retry_after_is_too_long(fetch, hub, delay):
    hub.responses[CONFIG_PATH] = (503, {"Retry-After": delay}, b"")
    assert "HTTP status 503; the server requests a retry after" in fetch(MODEL, code=2).stderr
    assert len(hub.requests) == 1


@pytest.mark.parametrize(
    ("received_size", "supports_ranges"),
    [(100_001, True), (100_001, False), (len(WEIGHTS), True)],
    ids=["resumed", "range_ignored", "after_last_byte"],
)
def test_interrupted_download_resumes(fetch, storage, received_size, supports_ranges):
    storage.supports_ranges = supports_ranges
    truncated = (200, {"Content-Length": len(WEIGHTS) + 1}, WEIGHTS[:received_size])
    storage.queued_responses["GET", "/weights"] = [truncated]
    assert read_directory(fetch(MODEL).stdout.strip()) == FILES
    assert storage.get_ranges() == [None, f"bytes={received_size}-"]


@pytest.mark.parametrize(("size_step", "request_count"), [(1000, 9), (0, 6)])
def test_only_new_bytes_restore_retry_limit(fetch, storage, size_step, request_count):
    headers = {"Content-Length": len(WEIGHTS), **NO_DELAY}
    storage.queued_responses["GET", "/weights"] = [
        (200, headers, WEIGHTS[: 1000 + attempt * size_step]) for attempt in range(8)
    ]
    fetch(MODEL, code=0 if size_step else 2)
    assert len(storage.get_ranges()) == request_count


@pytest.mark.parametrize("status", [401, 403])
def test_rejected_token_does_not_block_public_model(fetch, hub, status):
    hub.responses_by_token["Bearer made-up"] = (status, {"X-Error-Message": "Token expired"}, b"")
    result = fetch(MODEL, HF_TOKEN="made-up")
    assert read_directory(result.stdout.strip()) == FILES
    assert f"HTTP status {status} (Token expired)" in result.stderr
    assert "made-up" not in result.stderr
    assert [headers["Authorization"] for _, _, headers in hub.requests].count("Bearer made-up") == 1


def test_private_model_reports_why_token_was_rejected(fetch, hub):
    hub.responses_by_token = {
        "Bearer made-up": (401, {"X-Error-Message": "Token \x1b[2Jexpired"}, b""),
        None: (401, {"X-Error-Message": "Invalid username or password."}, b""),
    }
    stderr = fetch(MODEL, code=2, HF_TOKEN="made-up").stderr
    assert "needs a valid HF_TOKEN: HTTP status 401 (Token ?[2Jexpired)" in stderr
    assert len(hub.requests) == 2


@pytest.mark.parametrize("token_file", ["directory", "symlink_loop", "utf16"])
def test_unreadable_token_does_not_block_public_model(fetch, hub, tmp_path, token_file):
    (tmp_path / "directory").mkdir()
    (tmp_path / "symlink_loop").symlink_to("symlink_loop")
    (tmp_path / "utf16").write_text("made-up", "utf-16")
    result = fetch(MODEL, HF_TOKEN_PATH=tmp_path / token_file)
    assert read_directory(result.stdout.strip()) == FILES
    assert result.stderr.count("continuing without a Hugging Face token") == 1
    assert hub.get_tokens() == {None}
