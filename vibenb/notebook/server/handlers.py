"""The endpoints. Each asks Jupyter who the user is and what they may do, and works in a thread."""

import asyncio
from collections.abc import Callable
from functools import partial
from importlib import resources
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec
from jupyter_core.utils import ensure_async
from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join
from tornado import web

from vibenb import progress
from vibenb.errors import UsageError, VibenbError
from vibenb.notebook.server import editor
from vibenb.notebook.server.panel import Panel
from vibenb.notebook.server.root import Root
from vibenb.notebook.server.views import OpenTab, Views
from vibenb.values import Json

T = TypeVar("T")
Method = TypeVar("Method", bound=Callable[..., Any])


def _guarded(method: Method) -> Method:
    """Only for a user who is logged in and may read. Jupyter checks the origin and the XSRF token itself."""
    return cast("Method", web.authenticated(cast("Any", authorized("read"))(method)))


class _Handler(APIHandler):
    auth_resource = "contents"
    """Goldens are the user's files, so the right to read or write those is what counts."""

    async def reply(self, work: Callable[[], Json]) -> None:
        try:
            content = await asyncio.to_thread(lambda: msgspec.json.encode(work()))
        except (VibenbError, OSError) as error:
            self.set_status(400)
            content = msgspec.json.encode({"message": str(error)})
        await self.finish(content)

    def body(self, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(self.request.body, type=kind)
        except (ValueError, RecursionError) as error:
            raise UsageError(f"The request was not understood: {error}. Reload the page.") from None

    async def read_only(self) -> bool:
        allowed = self.authorizer.is_authorized(self, self.current_user, "write", self.auth_resource)
        return not await ensure_async(allowed)


class _Read(_Handler):
    def initialize(self, read: Callable[[str], Json]) -> None:
        self.read = read

    @_guarded
    async def get(self, name: str | None = None) -> None:
        """Of what the route names, else of the `path` in the query."""
        await self.reply(lambda: self.read(name or self.get_query_argument("path", "", strip=False)))


class _Polled(_Read):
    _track_activity = False  # A panel that is left open must not keep an idle server alive.


class _Views(_Handler):
    def initialize(self, views: Views) -> None:
        self.views = views

    @_guarded
    async def post(self) -> None:
        read_only = await self.read_only()
        await self.reply(lambda: self.views.open(self.body(OpenTab), read_only=read_only))


class _View(_Handler):
    def initialize(self, views: Views, working: dict[str, tuple[str, int, int]]) -> None:
        """`working` has the progress of each view's bulk edit, while there is one."""
        self.views, self.working = views, working

    @_guarded
    async def post(self, name: str) -> None:
        """For a user who may not write, the session refuses every action."""
        read_only = await self.read_only()
        with progress.reported_to(lambda *stage: self.working.update({name: stage})):
            await self.reply(lambda: self.views.answer(name, self.body(dict[str, Json]), read_only=read_only))
        self.working.pop(name, None)

    @_guarded
    async def delete(self, name: str) -> None:
        await self.reply(lambda: self.views.close(name))


class _Problems(_Handler):
    @_guarded
    async def post(self) -> None:
        await self.reply(lambda: editor.problems(self.body(editor.CheckCell).source))


def _bundle(name: str) -> dict[str, str]:
    static = resources.files("vibenb") / "static"
    return {kind: (static / f"{name}.{kind}").read_text("utf-8") for kind in ("js", "css")}


def routes(server: ServerApp) -> list[Any]:
    root = Root(Path(server.root_dir).resolve())
    panel, views = Panel(root), Views(root)
    working: dict[str, tuple[str, int, int]] = {}
    handlers: dict[str, tuple[type[_Handler], dict[str, object]]] = {
        "panel": (_Polled, {"read": panel.show}),
        "revision": (_Polled, {"read": partial(views.when_idle, panel.revision)}),
        "views": (_Views, {"views": views}),
        "views/([0-9a-f]+)": (_View, {"views": views, "working": working}),
        "views/([0-9a-f]+)/progress": (_Polled, {"read": working.get}),
        "views/([0-9a-f]+)/state": (_Polled, {"read": partial(views.when_idle, views.state)}),
        "starter": (_Read, {"read": partial(editor.starter, root)}),
        "schema": (_Read, {"read": lambda _: editor.schema()}),
        "problems": (_Problems, {}),
        "bundles/(lab|history)": (_Read, {"read": _bundle}),
    }
    return [(url_path_join(server.base_url, "vibenb", route), *each) for route, each in handlers.items()]
