"""The `nbvibe` command."""

import gc
import importlib
import re
import sys

import click

from vibenb.cli import streams
from vibenb.errors import UsageError, VibenbError

COMMANDS = {
    "run": "Run suites and gate on the result.",
    "eval": "Run one case and show how it differs from its golden.",
    "sweep": "Run every case that has a golden, to see what a change breaks.",
    "status": "Show each suite and case, and what awaits review.",
    "runs": "List the stored runs.",
    "report": "Show a stored run or case, or write it in another format.",
    "bless": "Make a stored answer its case's golden.",
    "merge": "Take some differences into a golden, or a group of them into many.",
    "rules": "List or remove the rules that were added by a click.",
    "changes": "Note experiments, and list, show or export the notes.",
    "init": "Write a first suite that runs.",
    "watch": "Run suites again whenever their files are saved.",
    "compare": "Put models, prompts or stored runs side by side.",
    "baseline": "Approve or show the pass counts that runs are held to.",
    "labels": "Agree or disagree with the judge, and measure it.",
    "join": "Join the shards of a run into one verdict.",
    "history": "Show the trend of past runs, and the first regression.",
    "review": "Open JupyterLab at the cases that await review.",
    "undo": "Take back a bless, merge, rule, approval, rename or prune.",
    "rename": "Move a suite's goldens, baseline and history to a new id.",
    "prune": "Remove goldens whose case or suite is gone, and old working files.",
    "validate": "Check suites, keys and stored files without a call.",
    "schema": "Print the JSON Schema of a suite file.",
    "import": "Bring over what vibecheck or wobble stored.",
    "migrate": "Take the input text out of what release 0.1.0 stored.",
}
"""Each is `command` in the module of its name, which loads only when it is used."""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"vibenb.cli.{cmd_name}_command").command
        command.name = cmd_name
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(COMMANDS.items())


@click.group(
    "nbvibe",
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "-c", "--config", multiple=True, metavar="PATH", help="A notebook, suite file or folder to work on."
)
@click.version_option(None, "-V", "--version", package_name="vibenb")
def nbvibe(config: tuple[str, ...]) -> None:
    """Regression tests for prompts and LLM pipelines, from notebooks and suite files."""


def main() -> None:
    gc.set_threshold(200_000, 20, 100)  # Cases and samples are many, long-lived and free of cycles.
    streams.prepare()
    try:
        if odd := next((word for word in sys.argv[1:] if re.search("[\udc80-\udcff]", word)), None):
            raise UsageError(
                f"{odd!a} is not text in this locale's encoding. Use a UTF-8 terminal and locale."
            )
        code = nbvibe.main(standalone_mode=False)
    except click.ClickException as error:
        error.show()
        code = 2
    except click.Abort:
        code = 130
    except VibenbError as error:
        from vibenb.reports.text import error_text

        click.echo(error_text(str(error)), err=True)
        code = error.exit_code
    gc.freeze()  # Spares a last sweep over all of them.
    sys.exit(code)
