"""A real kernel, driven as a notebook drives it."""

import os
import textwrap
from dataclasses import dataclass, field

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager


@dataclass
class Executed:
    status: str = ""
    printed: str = ""
    error: str = ""
    """The traceback, as a notebook shows it."""
    html: str = ""
    """The static summary, as last updated."""
    messages: list = field(default_factory=list)


class Kernel:
    def __init__(self, folder, env):
        self._manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        self._options = {"cwd": str(folder), "env": os.environ | env}

    def __enter__(self):
        self._manager.start_kernel(**self._options)
        self._client = self._manager.client()
        self._client.start_channels()
        self._client.wait_for_ready(60)
        return self

    def __exit__(self, *exception):
        self._client.stop_channels()
        self._manager.shutdown_kernel(now=True)

    def start(self, source, cell=None, *, stop_on_error=True):
        content = {
            "code": textwrap.dedent(source).strip("\n"),
            "silent": False,
            "stop_on_error": stop_on_error,
        }
        message = self._client.session.msg(
            "execute_request", content, metadata={"cellId": cell} if cell else {}
        )
        self._client.shell_channel.send(message)
        return message["header"]["msg_id"]

    def finish(self, request, until=None, patience=60):
        """Gather what a request printed and showed; with `until`, only up to a message that holds that text."""
        executed = Executed()
        while True:
            message = self._client.get_iopub_msg(timeout=patience)
            content = message["content"]
            if message["parent_header"].get("msg_id") != request:
                continue
            executed.messages.append(message)
            executed.printed += content.get("text", "") + content.get("data", {}).get("text/plain", "")
            executed.error += "\n".join(content.get("traceback", ()))
            executed.html = content.get("data", {}).get("text/html", executed.html)
            if content.get("execution_state") == "idle":
                assert until is None, f"{until!r} was never shown: {executed.error}"
                executed.status = self._reply(request)["status"]
                return executed
            if until and until in str(content):
                return executed

    def run(self, source, status="ok", cell=None):
        """Nothing is queued behind it. For a moment after an error, a kernel would abort the next cell too."""
        executed = self.finish(self.start(source, cell, stop_on_error=False))
        assert executed.status == status, f"{executed.status}: {executed.error}"
        return executed

    def ask(self, widget, request):
        """Put a request to the widget of this id, as its page does, and give the reply."""
        data = {"method": "custom", "content": {"id": 1, "request": request}}
        sent = self._client.session.msg("comm_msg", {"comm_id": widget, "data": data})
        self._client.shell_channel.send(sent)
        while True:
            content = self._client.get_iopub_msg(timeout=60)["content"]
            if content.get("comm_id") == widget and "reply" in content["data"].get("content", {}):
                return content["data"]["content"]["reply"]

    def interrupt(self):
        self._manager.interrupt_kernel()

    def _reply(self, request):
        while (message := self._client.get_shell_msg(timeout=60))["parent_header"]["msg_id"] != request:
            pass
        return message["content"]
