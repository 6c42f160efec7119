"""Serves one page to this machine's user, and lets the page call Python.

    with Server("hello.html", {"greet": lambda name: f"Hello, {name}"}) as server:
        print(server.address)
        input("Press Enter to stop.")

The page is a file in `static/`, and names its neighbours as `static/base.css`. It may have no inline script or style.
In it, with `static/link.js`: `const link = await Link.open(); await link.call("greet", {name: "you"})`.
"""

import asyncio
import logging
import os
import secrets
import socket
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

from eyes.errors import EyesError
from eyes.extras import needs_extra

with needs_extra("web"):
    from aiohttp import web

from eyes.web import guards
from eyes.web.link import Links

STATIC = Path(__file__).parent / "static"
LONGEST_HEADER = 256 << 10  # bytes; a browser sends along the cookies of every other server on this machine

_UNHEARD = logging.Logger("web", logging.CRITICAL)  # aiohttp's complaints quote the request, and so the token


class Server:
    """Serves from a thread of its own until closed: on loopback, and only under the secret path in `address`.

    page: a file's name in `static/`, or a whole path.
    calls: what the page may call, by name, with named arguments. They come from outside: check them. A result is
        anything that JSON holds (NaN becomes null), or bytes, which arrive as a Blob. An EyesError's message rejects
        the page's promise. Plain functions run on one worker thread, in the order called, and may block. `async`
        ones run at once on the server's loop. Nothing is pushed: a page asks for the newest state when it is ready
        to draw, so a slow or hidden one never falls behind.
    clock: the one that the page's `link.now()` and the times of its dots are on.
    port: 0 takes a free one.
    """

    def __init__(
        self,
        page: str | Path,
        calls: Mapping[str, Callable[..., Any]],
        *,
        clock: Callable[[], float] = time.monotonic,
        port: int = 0,
    ) -> None:
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except (OSError, OverflowError) as error:
            cause = os.strerror(error.errno or 0) if isinstance(error, OSError) else "no such port"
            raise EyesError(f"cannot listen on port {port}: {cause}; choose another with --port") from error
        token = secrets.token_urlsafe(18)
        self.port: int = listener.getsockname()[1]
        # In the path and not a cookie, which browsers would hand to every other server on this machine.
        self.address = f"http://127.0.0.1:{self.port}/{token}/"
        self._links = Links(calls, clock)

        async def send_page(request: web.Request) -> web.FileResponse:
            return web.FileResponse(STATIC / page)

        app = web.Application(middlewares=[web.normalize_path_middleware(merge_slashes=False)])
        guards.install(app, token)
        app.router.add_get(f"/{token}/", send_page)
        app.router.add_get(f"/{token}/link", self._links.serve)
        app.router.add_static(f"/{token}/static", STATIC)
        self._runner = web.AppRunner(
            app, access_log=None, logger=_UNHEARD, max_field_size=LONGEST_HEADER, shutdown_timeout=1.0
        )
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="web", daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(listener), self._loop).result()

    def close(self) -> None:
        if self._loop.is_closed():
            return
        asyncio.run_coroutine_threadsafe(self._finish(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def _start(self, listener: socket.socket) -> None:
        await self._runner.setup()
        await web.SockSite(self._runner, listener).start()

    async def _finish(self) -> None:
        await self._links.close()
        await self._runner.cleanup()
        await self._loop.shutdown_default_executor()  # what its calls use is closed next
