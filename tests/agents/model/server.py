"""The server. It has a thread of its own, so blocking tests can use it too."""

import asyncio
import json
import socket
import threading
from collections import deque

from aiohttp import web

from . import apis, rules
from .script import KEY, Failure, Raw, Reply, Request

ENDINGS = {"/messages": "anthropic", "/chat/completions": "chat", "/responses": "responses"}


def _frame(name, data):
    payload = data if isinstance(data, str) else json.dumps(data)
    return (f"event: {name}\n" if name else "") + f"data: {payload}\n\n"


class ModelServer:
    """Answers each request that offers tools with the next step of its script.

    Agents also ask for titles and summaries, without tools: those get `aside`, and are kept in `asides`.
    A request that breaks a vendor's rule takes no step, and its answer is kept in `refused`.
    `listener` is a socket to serve, such as one from `Engine.listen`.
    """

    def __init__(self, listener=None, tls=None):
        self._socket = listener or socket.create_server(("127.0.0.1", 0))
        self._tls = tls
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._socket.getsockname()[1]}"
        self.env = {
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": self.url,
            "OPENAI_API_KEY": KEY,
            "OPENAI_BASE_URL": f"{self.url}/v1",
        }
        self.aside = Reply("A summary.")
        self.script()

    def script(self, *steps, offers=()):
        """Starts afresh. A step is a `Reply`, a `Failure`, a `Raw`, or a function from the request to one."""
        self._steps = deque(steps)
        self.offers = list(offers)
        self.requests, self.asides, self.refused = [], [], []

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        app = web.Application(client_max_size=1 << 28)
        app.router.add_post("/{path:.*}", self._handle)
        app.router.add_get("/v1/models", self._list_models)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1, access_log=None)
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    async def _start(self):
        await self._runner.setup()
        await web.SockSite(self._runner, self._socket, ssl_context=self._tls).start()

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _list_models(self, _):
        return web.json_response({"data": self.offers})

    def _next(self, request):
        if failure := rules.refusal(request):
            self.refused.append(failure)
            return failure
        if not request.tools or request.body.get("tool_choice") in ("none", {"type": "none"}):
            self.asides.append(request)
            return self.aside
        self.requests.append(request)
        if not self._steps:
            return Failure(400, "The script has ended.")
        step = self._steps[0]
        if isinstance(step, Failure) and step.times > 1:
            step.times -= 1
            return step
        self._steps.popleft()
        return step(request) if callable(step) else step

    async def _handle(self, http):
        if http.path.endswith(("count_tokens", "countTokens")):
            return web.json_response({"input_tokens": 100, "totalTokens": 100})
        api = next((api for ending, api in ENDINGS.items() if http.path.endswith(ending)), None)
        if api is None and "enerateContent" not in http.path:
            raise web.HTTPNotFound
        headers = {name.lower(): value for name, value in http.headers.items()}
        request = Request(api or "gemini", await http.json(), headers)
        step = self._next(request)
        if isinstance(step, Failure):
            wait = {} if step.retry_after is None else {"retry-after": str(step.retry_after)}
            return web.json_response(apis.error_body(request.api, step), status=step.status, headers=wait)
        if isinstance(step, Raw):
            body = "".join(_frame(event.get("type"), event) for event in step.events)
            return web.Response(text=body, content_type=step.content_type)
        if http.path.endswith(":generateContent"):
            return web.json_response(apis.gemini_whole(request, step, step.text))
        return await self._stream(http, request, step)

    async def _stream(self, http, request, reply):
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(http)
        for _ in range(int(reply.pings * 10)):
            ping = _frame("ping", {"type": "ping"}) if request.api == "anthropic" else ": PROCESSING\n\n"
            await response.write(ping.encode())
            await asyncio.sleep(0.1)
        for name, data in getattr(apis, request.api)(request, reply):
            await response.write(_frame(name, data).encode())
        if reply.hangs:
            await asyncio.Event().wait()
        if reply.breaks:
            http.transport.close()
        return response
