import asyncio
import socket
import threading

from aiohttp import web


class Server:
    """An aiohttp application on loopback, in a thread of its own."""

    tls = None

    def routes(self):
        raise NotImplementedError

    def __enter__(self):
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()
        self.call(self._start())
        return self

    def __exit__(self, *_error):
        self.call(self.runner.cleanup())
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()

    def call(self, work):
        return asyncio.run_coroutine_threadsafe(work, self.loop).result()

    async def _start(self):
        application = web.Application(client_max_size=2**24)
        application.add_routes(self.routes())
        self.runner = web.AppRunner(
            application, access_log=None, shutdown_timeout=0.1, handler_cancellation=True
        )
        await self.runner.setup()
        listener = socket.create_server(("127.0.0.1", 0), backlog=4096)
        await web.SockSite(self.runner, listener, backlog=4096, ssl_context=self.tls).start()
        self.address = f"http{'s' * bool(self.tls)}://127.0.0.1:{listener.getsockname()[1]}"
