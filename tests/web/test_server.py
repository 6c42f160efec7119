import http.client
import math
import time
from contextlib import suppress
from urllib.parse import urlsplit

import aiohttp
import pytest

from eyes import EyesError
from eyes.web.server import Server


def refuse():
    raise EyesError("<b>not now</b>")


@pytest.fixture
def server(tmp_path):
    blank = tmp_path / "blank.html"
    blank.write_text('<link rel="icon" href="static/icon.svg"><link rel="stylesheet" href="static/base.css">')
    calls = {"add": lambda a, b: [a + b, math.nan], "bytes": lambda: b"abc", "refuse": refuse}
    with Server(blank, calls, clock=lambda: time.monotonic() + 5000) as running:
        yield running


def get(server, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    connection.request("GET", path.replace("TOKEN", urlsplit(server.address).path.strip("/")), headers=headers)
    response = connection.getresponse()
    response.read()
    connection.close()
    return response


@pytest.mark.parametrize("path", ["/", "/link", "/static/base.css", "/wrong/", "/TOKENx/", "/%C3%A9/", "/?t=TOKEN"])
def test_a_request_without_the_token_is_refused(server, path):
    assert get(server, path).status == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example", "Origin": "http://127.0.0.1.other.example"},
    ],
)
def test_a_foreign_host_or_origin_is_refused_even_with_the_token(server, headers):
    assert get(server, "/TOKEN/static/base.css", **headers).status == 403


def test_the_page_is_served_with_a_strict_policy_also_through_a_tunnel(server):
    response = get(server, "/TOKEN/", Host="localhost:8000", Origin="http://localhost:8000")
    assert response.status == 200
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]
    assert "unsafe" not in response.headers["Content-Security-Policy"]
    assert get(server, "/TOKEN").status == 308
    assert get(server, "/TOKEN/static/../server.py").status in (403, 404)


def test_other_servers_cookies_are_borne_and_a_bad_request_logs_no_token(server, capfd, caplog):
    assert get(server, "/TOKEN/", Cookie="a=" + "b" * 20_000).status == 200
    assert get(server, "/TOKEN/" + "a" * 20_000).status == 400
    assert capfd.readouterr().err + caplog.text == ""


def test_a_page_too_many_is_refused(server, talk, monkeypatch):
    monkeypatch.setattr("eyes.web.link.MOST_PAGES", 0)
    with pytest.raises(aiohttp.WSServerHandshakeError, match="503"):
        talk(server)


def test_a_socket_from_another_site_is_refused(server, talk):
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        talk(server, origin="https://other.example")


def test_bad_calls_are_answered_and_nonsense_closes_the_link(server, talk):
    replies = talk(server, '[1, "nope", {}]', '[2, "add", {"a": 1}]', '[3, "add", {"a": 1, "b": 2}]', "[" * 100_000)
    assert "no call named nope" in replies[0]
    assert "missing a required argument" in replies[1]
    assert replies[2:] == ["[3, [3, null], null]", aiohttp.WSCloseCode.UNSUPPORTED_DATA]


def test_a_request_of_over_a_megabyte_closes_its_link_and_no_other(server, talk):
    with suppress(ConnectionError):  # the refusal can come while it is still being sent
        assert not isinstance(talk(server, f'[1, "add", {{"a": "{"x" * (1 << 20)}", "b": ""}}]')[0], str)
    assert talk(server, '[1, "add", {"a": 1, "b": 2}]') == ["[1, [3, null], null]"]


def test_a_taken_port_is_named(server):
    with pytest.raises(EyesError, match=f"port {server.port}: Address already in use"):
        Server("live.html", {}, port=server.port)


def test_a_page_calls_python_and_shows_dots_on_its_clock(page, server):
    page.goto(server.address)
    before = time.monotonic() + 5000
    seen = page.evaluate(
        """async () => {
          const link = await (await import("./static/link.js")).Link.open();
          const stage = new (await import("./static/stage.js")).Stage(link);
          const seen = {
            sum: await link.call("add", {a: 1, b: 2}),
            text: await (await link.call("bytes")).text(),
            refusal: await link.call("refuse").catch((error) => error.message),
          };
          seen.finished = await stage.run(async () => {
            seen.span = await stage.dot([0.25, 0.75], {settle: 0.1, hold: 0.2});
            seen.box = document.querySelector(".dot").getBoundingClientRect().toJSON();
          });
          window.second = stage.run(() => stage.ready("Wait."));
          return seen;
        }"""
    )
    assert before < seen["span"]["t0"] < time.monotonic() + 5000
    page.keyboard.press("Escape")
    assert page.evaluate("() => window.second") is False
    assert seen["finished"]
    assert (seen["sum"], seen["text"], seen["refusal"]) == ([3, None], "abc", "<b>not now</b>")
    assert seen["span"]["t1"] - seen["span"]["t0"] == pytest.approx(0.2)
    assert (seen["box"]["x"], seen["box"]["y"]) == (320, 600)
