"""`tfcap serve`, on loopback. Most tests give it a stand-in that echoes each upload."""

import asyncio
import contextlib
import re
import shutil
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import msgspec
import pytest
import uvicorn
from playwright import sync_api

import tfcap
from tests import support
from tfcap.errors import TfcapError
from tfcap.photos.given_images import GivenImage
from tfcap.schema.results import Result
from tfcap.service import admission, app, server
from tfcap.service.batching import Batcher


class Echo:
    def __init__(self):
        self.batches, self.go = [], threading.Event()
        self.go.set()

    def __call__(self, images):
        self.batches.append(len(images))
        self.go.wait()
        if any(one.content == b"fault" for one in images):
            raise ValueError
        texts = (" ".join([one.content.decode(), *map(str, one.entities)]) for one in images)
        return [Result(one.name, text) for one, text in zip(images, texts, strict=True)]


@pytest.fixture
def echo():
    return Echo()


@pytest.fixture
def client(echo):
    with server.bound("127.0.0.1", 0) as listener:
        listener.listen()
        running = uvicorn.Server(uvicorn.Config(app.make_app(echo), log_level="warning"))
        (thread := threading.Thread(target=running.run, args=([listener],))).start()
        with httpx2.Client(base_url=server.url_of(listener), trust_env=False, timeout=60) as own:
            yield own
        echo.go.set()
        running.should_exit = True
        thread.join()


def post(client, *contents, entity=()):
    files = [("image", (f"{n}.jpg", content)) for n, content in enumerate(contents)]
    return client.post("/caption", files=files, data={"entity": list(entity)})


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_requests_share_a_batch_and_keep_their_own_rows_and_names(client, echo):
    echo.go.clear()
    with ThreadPoolExecutor(13) as pool:
        pool.submit(post, client, b"first")
        until(lambda: echo.batches)
        replies = [pool.submit(post, client, b"%d" % n, entity=[f"PER:Ada {n}"]) for n in range(12)]
        until(lambda: client.get("/health").json()["waiting"] == 12)
        echo.go.set()
    captions = [row["caption"] for reply in replies for row in reply.result().json()]
    assert captions == [f"{n} PER:Ada {n}" for n in range(12)] and echo.batches == [1, 12]


def test_a_fault_fails_only_its_own_row(client):
    rows = post(client, b"a", b"fault", *[b"b"] * 20).json()
    assert [row["caption"] for row in rows] == ["a", None, *"b" * 20] and rows[1]["error"]
    assert [row["image"] for row in rows] == [f"{n}.jpg" for n in range(22)]


def test_an_image_whose_request_was_cancelled_is_skipped(echo):
    async def main():
        batcher, image = Batcher(echo), GivenImage("a", None, b"a")
        echo.go.clear()
        first = asyncio.create_task(batcher.caption([image]))
        await asyncio.to_thread(until, lambda: echo.batches)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(batcher.caption([image] * 5), 0.01)
        echo.go.set()
        return await first + await batcher.caption([image])

    assert len(asyncio.run(main())) == 2 == sum(echo.batches)


def test_only_uploads_and_readable_entities_are_taken(client, echo):
    for reply in (client.post("/caption", data={"image": "photo.jpg"}), client.post("/caption")):
        assert reply.status_code == 422 and "not its path or URL" in reply.json()["detail"]
    reply = post(client, b"a", entity=["Ada"])
    assert reply.status_code == 422 and "needs a type and a name" in reply.json()["detail"]
    assert not echo.batches


def test_too_much_is_refused_before_it_is_read(client, monkeypatch):
    with socket.create_connection((client.base_url.host, client.base_url.port), 10) as own:
        own.sendall(
            b"POST /caption HTTP/1.1\r\nHost: a\r\nContent-Length: 999999999999\r\n"
            b"Content-Type: multipart/form-data; boundary=b\r\n\r\n"
        )
        assert own.recv(12).endswith(b"413")
    assert post(client, *[b"a"] * 65).status_code == 413
    monkeypatch.setattr(admission, "MOST_BYTES", 1000)
    head = b'--b\r\nContent-Disposition: form-data; name="image"; filename="a"\r\n\r\n'
    form = {"Content-Type": "multipart/form-data; boundary=b"}
    unsized = client.post("/caption", content=iter([head, b"a" * 2000]), headers=form)
    assert unsized.status_code == 413


@pytest.mark.parametrize(("limit", "value"), [("MOST_WAITING", 2), ("_BUDGET", 4 * 2**20)])
def test_a_full_queue_is_answered_at_once_and_then_recovers(
    client, echo, monkeypatch, limit, value
):
    monkeypatch.setattr(admission, limit, value)
    echo.go.clear()
    with ThreadPoolExecutor(2) as pool:
        pool.submit(post, client, b"a")
        until(lambda: echo.batches)
        pool.submit(post, client, b"b", b"c")
        until(lambda: client.get("/health").json()["waiting"] == 2)
        refused = post(client, b"d")
        echo.go.set()
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
    assert post(client, b"d").status_code == 200


def test_its_page_describes_the_rows_and_asks_no_other_host(client):
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, asked = browser.new_page(), []
        page.on("request", lambda sent: asked.append(sent.url))
        page.goto(f"{client.base_url}/docs")
        page.click("text=Caption photos")
        page.wait_for_selector("text=confidence")
    assert all(url.startswith((str(client.base_url), "data:")) for url in asked)


def test_a_port_that_is_taken_is_named(client):
    with pytest.raises(TfcapError, match=f"port {client.base_url.port}: .* Change --host"):
        server.bound("127.0.0.1", client.base_url.port)


def test_the_command_gives_the_apis_rows_and_finishes_its_requests_on_sigterm(trained, photos):
    uploads = [one.read_bytes() for one in photos[:10]] * 6 + [b"no photo"]
    given = [GivenImage(f"{n}.jpg", None, one) for n, one in enumerate(uploads)]
    expected = tfcap.load(trained, precision="float32").caption(given, entities="THING:green")
    line = support.command_line("serve", f"--model={trained}", "--port=0", "--precision=float32")
    with subprocess.Popen(
        line, stderr=subprocess.PIPE, text=True, env=support.ENVIRONMENT
    ) as child:
        try:
            url = re.search(r"http://127.0.0.1:\d+", child.stderr.readline())[0]
            with httpx2.Client(base_url=url, trust_env=False, timeout=60) as own:
                request = own.build_request(
                    "POST",
                    "/caption",
                    files=[("image", (one.name, one.content)) for one in given],
                    data={"entity": "THING:green"},
                )
                body = request.read()

                def interrupted():
                    yield body[:100]
                    assert httpx2.get(f"{url}/health", trust_env=False).json()["status"] == "ok"
                    child.terminate()
                    time.sleep(0.5)
                    yield body[100:]

                reply = own.post("/caption", content=interrupted(), headers=request.headers)
            assert (child.wait(60), child.stderr.read()) == (0, "")
        finally:
            child.kill()
    rows = msgspec.json.decode(reply.content, type=list[Result])
    assert [(one.image, one.caption, one.names, one.error) for one in rows] == [
        (one.image, one.caption, one.names, one.error) for one in expected
    ]
    assert rows[-1].error and "green" in rows[0].caption
