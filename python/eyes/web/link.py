"""The server's end of `static/link.js`: calls over a WebSocket.

A request is the JSON `[id, name, arguments]`. Its reply is `[id, result, error]`, or the id in four bytes and a blob.
"""

import asyncio
import inspect
import json
import logging
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from aiohttp import WSCloseCode, web

from eyes.errors import EyesError
from eyes.frametop.replies import as_json

LONGEST_REQUEST = 1 << 20  # bytes
MOST_PAGES = 32
MOST_WAITING = 8  # unanswered calls of one page; it is not read until there are fewer


class Links:
    """Answers every open page."""

    def __init__(self, calls: Mapping[str, Callable[..., Any]], clock: Callable[[], float]) -> None:
        async def now() -> float:
            return clock()

        self._calls = {**calls, "now": now}
        self._signatures = {name: inspect.signature(call) for name, call in self._calls.items()}
        self._worker = ThreadPoolExecutor(1, "calls")
        self._pages: set[web.WebSocketResponse] = set()

    async def serve(self, request: web.Request) -> web.WebSocketResponse:
        if len(self._pages) >= MOST_PAGES:
            raise web.HTTPServiceUnavailable(text=f"{MOST_PAGES} pages are open already.")
        page = web.WebSocketResponse(max_msg_size=LONGEST_REQUEST, compress=False, timeout=1.0)
        await page.prepare(request)
        self._pages.add(page)
        waiting: set[asyncio.Task[None]] = set()
        try:
            async for message in page:
                match _parsed(message.data):
                    case [int(number), str(name), dict(arguments)] if 0 <= number < 1 << 32:
                        waiting.add(task := asyncio.create_task(self._answer(page, number, name, arguments)))
                        task.add_done_callback(waiting.discard)
                    case _:
                        await page.close(code=WSCloseCode.UNSUPPORTED_DATA)
                if len(waiting) >= MOST_WAITING:
                    await asyncio.wait(waiting, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._pages.discard(page)
            for task in waiting:
                task.cancel()
        return page

    async def close(self) -> None:
        await asyncio.gather(*(page.close(code=WSCloseCode.GOING_AWAY, drain=False) for page in self._pages))
        self._worker.shutdown(cancel_futures=True)

    async def _answer(self, page: web.WebSocketResponse, number: int, name: str, arguments: dict[str, Any]) -> None:
        reply: str | bytes
        try:
            result = await self._call(name, arguments)
            reply = number.to_bytes(4) + result if isinstance(result, bytes) else as_json([number, result, None])
        except EyesError as error:
            reply = as_json([number, None, str(error)])
        except Exception as error:
            logging.getLogger(__name__).exception("the page's call %r failed", name)
            reply = as_json([number, None, f"{name} failed: {error}"])
        with suppress(ConnectionError):
            await (page.send_bytes(reply) if isinstance(reply, bytes) else page.send_str(reply))

    async def _call(self, name: str, arguments: dict[str, Any]) -> Any:
        if name not in self._calls:
            raise EyesError(f"there is no call named {name[:40]}")
        try:
            self._signatures[name].bind(**arguments)
        except TypeError as error:
            raise EyesError(f"{name}: {error}") from None
        call = self._calls[name]
        if inspect.iscoroutinefunction(call):
            return await call(**arguments)
        return await asyncio.get_running_loop().run_in_executor(self._worker, lambda: call(**arguments))


def _parsed(data: Any) -> Any:
    try:
        return json.loads(data, parse_int=lambda text: int(text) if len(text) < 16 else float(text))  # as in a page
    except (ValueError, TypeError, RecursionError):
        return None
