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

_SECTIONS = {
    "Audit": {"audit": "audit", "verify": "audit", "gate": "gate", "demo": "demo"},
    "Describe datasets": {"discover": "registry", "registry": "registry", "catalog": "registry", "formats": "formats"},
    "Rename and retire": {"rename": "entries", "forget": "entries"},
    "Read results": {"status": "results", "history": "results", "show": "results", "coverage": "coverage"},
    "Baselines": {"diff": "baselines", "accept": "baselines", "manifest": "baselines"},
    "Alerts": dict.fromkeys(("incidents", "ack", "pause", "unpause", "notify-test"), "alerts"),
    "Operate": {"serve": "serve", "doctor": "upkeep", "db": "upkeep"},
}
_MODULES = {name: module for section in _SECTIONS.values() for name, module in section.items()}
_EXIT_CODES = {Refused: 1, UsageError: 2, StoreError: 3}
_INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # at the default, a short command spends much of its time collecting


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        command: click.Command = getattr(
            import_module(f"auditor.app.cli.{_MODULES[cmd_name]}"), cmd_name.replace("-", "_")
        )
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in _SECTIONS.items():
            commands = ((name, self.get_command(ctx, name)) for name in section)
            with formatter.section(title):
                formatter.write_dl(
                    [(name.ljust(11), command.get_short_help_str(100)) for name, command in commands if command]
                )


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
