"""The server side of the JupyterLab extension. It runs none of a project's code."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jupyter_server.serverapp import ServerApp


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: "ServerApp") -> None:
    from vibenb.notebook.server.handlers import routes

    server.web_app.add_handlers(".*$", routes(server))  # type: ignore[no-untyped-call]
