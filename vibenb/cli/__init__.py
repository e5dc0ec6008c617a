"""The `nbvibe` command."""

import atexit
import gc
import importlib
import re
import sys
from typing import Final

import click

from vibenb.cli import streams, supervisor
from vibenb.errors import UsageError, VibenbError
from vibenb.memory import bulk, collect_rarely

TASKS: Final = {
    "Set up": {
        "init": ("init_command", "Write a first suite, or a GitHub Actions workflow."),
        "validate": ("validate_commands", "Check suites, keys and stored files without a call."),
        "schema": ("validate_commands", "Print the JSON Schema of a suite file."),
        "import": ("upkeep_commands", "Convert a promptfoo, vibecheck or wobble project."),
    },
    "Run": {
        "run": ("run_commands", "Run the suites, as CI does. Exit 0 only if all is well."),
        "eval": ("eval_commands", "Run one case and show how it differs from its golden."),
        "sweep": ("eval_commands", "Run every case that has a golden, to see what a change breaks."),
        "watch": ("watch_command", "Run suites again whenever their files are saved."),
        "compare": ("compare_command", "Put models, prompts or stored runs side by side."),
        "join": ("run_commands", "Join the shards of a run into one verdict."),
    },
    "Look at results": {
        "status": ("overview_commands", "Show each suite and case, and what awaits review."),
        "runs": ("overview_commands", "List the stored runs."),
        "report": ("report_command", "Show a stored run or case, or write it in another format."),
        "history": ("history_command", "Show the trend of past runs, and where checks broke."),
        "review": ("overview_commands", "Open JupyterLab at the cases that await review."),
    },
    "Decide what is right": {
        "bless": ("golden_commands", "Accept an output as right: it becomes its case's golden."),
        "merge": ("merge_command", "Accept only some differences, in one case or in many."),
        "rules": ("golden_commands", "List or remove the rules that were added by a click."),
        "baseline": ("baseline_command", "Approve today's pass rates, as the level for later runs to keep."),
        "labels": ("labels_command", "Agree or disagree with a judge, and see how often it is wrong."),
        "changes": ("changes_command", "Keep notes of what you tried, and of what it changed."),
        "undo": ("undo_command", "Take back a bless, merge, rule, approval, rename or prune."),
    },
    "Keep the store tidy": {
        "rename": ("upkeep_commands", "Move a suite's goldens, baseline and history to a new id."),
        "prune": ("upkeep_commands", "Remove goldens whose case or suite is gone, and old working files."),
        "migrate": ("upkeep_commands", "Take the input text out of what release 0.1.0 stored."),
    },
}
"""Each command is `NAME_command` in its module, which loads only when it is used."""
COMMANDS: Final = {name: found for task in TASKS.values() for name, found in task.items()}
_RUN_USER_CODE: Final = {"run", "eval", "sweep", "compare", "baseline", "labels", "validate"}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        with bulk():
            module = importlib.import_module(f"vibenb.cli.{COMMANDS[cmd_name][0]}")
            gc.freeze()  # The pair makes the modules old at once, which spares a sweep through them.
            gc.unfreeze()
        command: click.Command = getattr(module, f"{cmd_name}_command")
        command.name = cmd_name
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for task, commands in TASKS.items():
            with formatter.section(task):
                formatter.write_dl([(name.ljust(8), summary) for name, (_, summary) in commands.items()])


config_option = click.option(
    "-c", "--config", multiple=True, metavar="PATH", help="A notebook, suite file or folder to work on."
)


@click.group(
    "nbvibe",
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@config_option
@click.version_option(None, "-V", "--version", package_name="vibenb")
def nbvibe(config: tuple[str, ...]) -> None:
    """Regression tests for prompts, LLM pipelines and agents.

    Start with `nbvibe init`, then `nbvibe run`. A suite is a prompt or a function, with cases to try it on. A case's
    golden is the output that you have accepted. `nbvibe COMMAND --help` tells more.
    """


def main() -> None:
    if _RUN_USER_CODE.intersection(sys.argv[1:]):
        supervisor.supervise(work)
    collect_rarely()
    sys.exit(work())


def work() -> int:
    """Carry out the command line, and give its exit code."""
    atexit.register(gc.freeze)  # Spares a last sweep, after the user's threads and exit handlers have ended.
    streams.prepare()
    try:
        if odd := next((word for word in sys.argv[1:] if re.search("[\udc80-\udcff]", word)), None):
            raise UsageError(
                f"{odd!a} is not text in this locale's encoding. Use a UTF-8 terminal and locale."
            )
        return nbvibe.main(prog_name="nbvibe", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        return 2
    except (click.Abort, KeyboardInterrupt):
        return 130
    except VibenbError as error:
        from vibenb.reports.text import error_text

        click.echo(error_text(str(error)), err=True)
        return error.exit_code
    except Exception:  # A fault of ours, which the parent must not blame on the user's code.
        sys.excepthook(*sys.exc_info())
        return 1
