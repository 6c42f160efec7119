"""JPEG pictures from an MJPEG address."""

import base64
import http.client
import netrc
import re
import string
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from urllib.parse import SplitResult, quote, unquote, urlsplit

from eyes.errors import EyesError

LARGEST_PICTURE = 32 << 20  # bytes
MOST_PIXELS = 40_000_000  # a small JPEG can claim a size that takes gigabytes to decode

_START = b"\xff\xd8\xff"
_SOI, _EOI = 0xD8, 0xD9
_WITH_SIZE = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_SIZE_ENDS = 7  # bytes after such a marker
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")  # those left out occur within a picture's coded data


def shown_address(address: str) -> str:
    """The address without the parts that may hold a password: its login, and all from the first `name=value` on."""
    scheme, slashes, rest = address.partition("://")
    login, _, rest = rest.rpartition("@")
    if "=" in login and "/" in login:  # the @ may be within a value, so that neither side of it is safe
        return f"{scheme}{slashes}..."
    return scheme + slashes + re.split(r"[?#;&=]", rest)[0]


def fetch_pictures(address: str, timeout: float) -> Generator[bytes]:
    """Each JPEG as it arrives. It asks that host alone: eyes go through no proxy and follow no redirect."""
    name = shown_address(address)
    try:
        parts = _parts(address, name)
        connect = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        with closing(connect(str(parts.hostname), parts.port or connect.default_port, timeout=timeout)) as connection:
            path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
            connection.request("GET", quote(path, string.punctuation), headers=_login(parts))
            with connection.getresponse() as response:
                if problem := _problem_with(response):
                    raise EyesError(f"{name}: {problem}")
                yield from _pictures(response, name, timeout)
    except TimeoutError:
        raise EyesError(f"{name}: no picture came for {timeout:g} s") from None
    except (OSError, ValueError) as error:
        raise EyesError(f"{name}: {getattr(error, 'strerror', None) or error}") from None
    except http.client.HTTPException:  # its text is the server's own
        raise EyesError(f"{name}: the answer is not HTTP, or was cut short") from None


def _parts(address: str, name: str) -> SplitResult:
    """The library's own messages would quote the password."""
    try:
        parts = urlsplit(address)
        cut_login = "@" in (parts.path or parts.query) + parts.fragment  # its user's name would pass for the host
        if parts.hostname and " " not in parts.hostname and parts.port != 0 and not cut_login:
            return parts
    except ValueError:
        pass
    form = "http://HOST:PORT/PATH, and in a password write / as %2F, ? as %3F and # as %23"
    raise EyesError(f"{name}: not an address; write {form}")


def _login(parts: SplitResult) -> dict[str, str]:
    """The address's, or else the one that ~/.netrc has for this very host."""
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    if not user:
        try:
            user, _, password = netrc.netrc().hosts[str(parts.hostname)]
        except (FileNotFoundError, KeyError):
            return {}
        except netrc.NetrcParseError:
            raise EyesError("~/.netrc: it is malformed, or others may read it (chmod 600)") from None
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


def _problem_with(response: http.client.HTTPResponse) -> str | None:
    kind = response.headers.get_content_type()
    if response.status == http.HTTPStatus.UNAUTHORIZED:
        return "the server answered 401: it wants another user or password, or a login other than Basic"
    if response.status != http.HTTPStatus.OK:
        return f"the server answered {response.status} {http.client.responses.get(response.status, '')}"
    if kind == "text/html":
        return "this is a web page; give the address of its MJPEG stream"
    if kind.startswith(("image/", "video/")) and response.length is not None:
        return "this is one picture or a file; give the address of an MJPEG stream"
    return None


def _pictures(response: http.client.HTTPResponse, name: str, timeout: float) -> Iterator[bytes]:
    """A server whose camera has died may still send boundaries, so the socket's own timeout is not enough."""
    deadline = time.monotonic() + timeout

    def chunks() -> Iterator[bytes]:
        while chunk := response.read1(1 << 18):
            yield chunk
            if time.monotonic() > deadline:
                raise TimeoutError

    for picture in split_pictures(chunks(), name):
        yield picture
        deadline = time.monotonic() + timeout


def split_pictures(chunks: Iterable[bytes], name: str = "the stream") -> Iterator[bytes]:
    """The JPEGs in a stream, by their own markers, as cameras get multipart boundaries and lengths wrong."""
    data, at, skipped = bytearray(), 0, 0  # `at` is where the next marker may be; 0 between pictures
    for chunk in chunks:
        data += chunk
        while True:
            if not at:
                start = data.find(_START)
                junk = start if start >= 0 else max(len(data) - 2, 0)
                del data[:junk]
                skipped += junk
                if start < 0:
                    break
                at = 2
            if not (marker := _MARKER.search(data, at)):
                at = max(at, len(data) - 1)
                break
            start, end = marker.span()
            if data[end - 1] == _EOI:
                yield bytes(data[:end])
                del data[:end]
                at = skipped = 0
            elif data[end - 1] == _SOI:  # the last picture was cut short
                del data[:start]
                at, skipped = 0, skipped + start
            elif len(data) >= end + (_SIZE_ENDS if data[end - 1] in _WITH_SIZE else 2):
                if data[end - 1] in _WITH_SIZE and _pixels(data[end : end + _SIZE_ENDS]) > MOST_PIXELS:
                    raise EyesError(f"{name}: a picture has over {MOST_PIXELS // 10**6} million pixels")
                at = end + int.from_bytes(data[end : end + 2])  # over the segment, and any thumbnail in it
            else:
                at = start
                break
        if len(data) + skipped > LARGEST_PICTURE:
            raise EyesError(f"{name}: no JPEG picture in {LARGEST_PICTURE >> 20} MB; is it an MJPEG stream?")


def _pixels(header: bytearray) -> int:
    return int.from_bytes(header[3:5]) * int.from_bytes(header[5:7])
