"""The ``skachene`` command. Each subcommand lives in the module of its name."""

import warnings
from importlib import import_module
from typing import Any

import click

from skachene import __version__
from skachene.errors import InputError, describe_error

COMMANDS = ("count", "demo", "depth", "evaluate", "project", "report", "review", "train")


def _show_warning(message: Warning | str, *where: Any, **more: Any) -> None:
    click.echo(f"Warning: {message}", err=True)


class _Commands(click.Group):
    """Imports a subcommand only when asked for it, and reports bad input in one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except BrokenPipeError:  # click ends quietly when a reader such as `head` has had enough.
            raise
        except (InputError, OSError, MemoryError) as error:
            raise click.ClickException(f"{describe_error(error)}.") from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="skachene")
def main() -> None:
    """Count and locate strawberry achenes in 3D scans, photographs and focal stacks."""
