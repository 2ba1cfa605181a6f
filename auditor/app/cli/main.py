"""The entry point. A command's module is imported only when it is called."""

import gc
import os
import signal
import sys
from importlib import import_module

import click

from auditor.core.errors import Cancelled, Refused, StoreError, UsageError
from auditor.core.text import printable
from auditor.core.version import VERSION

# Each command with its module and its help, so that `--help` imports none of them.
_SECTIONS = {
    "Audit": {
        "audit": ("audit", "Audit datasets now. A TARGET is a registered name or a path."),
        "verify": ("audit", "Check a well-known dataset against its published sizes."),
        "gate": ("gate", "Tell a training job whether to start: 0 go, 1 no-go, 3 unknown."),
        "overlap": ("overlap", "Find the records of HOLDOUT inside each TARGET: 0 none, 1 found, 3 unknown."),
        "demo": ("demo", "Make sample datasets, some damaged, and audit them."),
    },
    "Describe datasets": {
        "discover": ("discover", "Print registry entries for the datasets under ROOT, or add them."),
        "registry": ("registry", "Validate the registry, or print its JSON Schema."),
        "catalog": ("registry", "List the datasets whose published sizes are known."),
        "formats": ("formats", "List the formats that can be read here, plug-ins included."),
    },
    "Rename and retire": {
        "rename": ("entries", "Move a dataset's history and baseline to its new name."),
        "forget": ("entries", "Retire a dataset that has left the registry. Its history stays."),
    },
    "Read results": {
        "status": ("results", "Show where each dataset stands, worst first."),
        "history": ("results", "List a dataset's runs, newest first."),
        "show": ("results", "Show a run in full: by its id, or the one that a dataset's status rests on."),
        "coverage": ("coverage", "Show what is unguarded or has waited longest, and what under ROOT is in no dataset."),
    },
    "Baselines": {
        "diff": ("baselines", "Show what changed since the baseline, or between any two stored states."),
        "accept": ("baselines", "Make the latest deep run the baseline. Damage is refused."),
        "manifest": ("baselines", "Print the baseline as lines for `b3sum --check`."),
    },
    "Alerts": {
        "incidents": ("alerts", "List incidents, the open ones first."),
        "ack": ("alerts", "Acknowledge an incident, which stops its reminders."),
        "pause": ("alerts", "Silence a dataset's alerts for a while."),
        "unpause": ("alerts", "End a pause early."),
        "notify-test": ("alerts", "Send a test message to every address in the registry."),
    },
    "Operate": {
        "serve": ("serve", "Run the daemon: schedules, audits, alerts and the dashboard."),
        "doctor": ("upkeep", "Check the database, mail, paths and the native scanner."),
        "db": ("upkeep", "Upgrade, back up or prune the database."),
    },
}
_COMMANDS = {name: entry for section in _SECTIONS.values() for name, entry in section.items()}
_EXIT_CODES = {Refused: 1, UsageError: 2, StoreError: 3}
_INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # at the default, a short command spends much of its time collecting


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, text = _COMMANDS[cmd_name]
        command: click.Command = getattr(import_module(f"auditor.app.cli.{module}"), cmd_name.replace("-", "_"))
        command.help = text
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(11), text) for name, (_, text) in section.items()])


def _version(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from auditor.layouts.installed import SCANNER

        click.echo(f"dataset-auditor {VERSION}, scanner: {SCANNER}")
        context.exit()


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_version,
    help="Show the version and the scanner in use.",
)
def _auditor() -> None:
    """Tells you that an ML dataset is broken before a training run does.

    Exit codes: 0 passed, 1 failed, 2 wrong usage or registry, 3 inconclusive.
    """


def _exit_code() -> int:
    try:
        code = _auditor.main(prog_name="auditor", standalone_mode=False) or 0
        sys.stdout.flush()
        return int(code)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (click.Abort, KeyboardInterrupt, Cancelled):
        click.echo("Interrupted.", err=True)
        return _INTERRUPTED
    except (Refused, UsageError, StoreError) as error:
        lines = str(error).split("\n") if hasattr(error, "problems") else [f"auditor: {error}"]
        click.echo("\n".join(map(printable, lines)), err=True)
        return next(code for kind, code in _EXIT_CODES.items() if isinstance(error, kind))
    except OSError as error:  # exit code 1 would call the data bad
        click.echo(printable(f"auditor: {error}"), err=True)
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 3
    except Exception:
        import traceback

        traceback.print_exc()
        click.echo("auditor: this is a bug in dataset-auditor, and says nothing about your data.", err=True)
        return 3


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    code = _exit_code()
    gc.freeze()  # or the interpreter would search every library for garbage on its way out
    sys.exit(code)
