"""`jumar cmake-dir`"""

import click

from jumar.errors import CompileError


@click.command("cmake-dir")
def command() -> None:
    """Print the folder for CMAKE_PREFIX_PATH.

    With it, `find_package(ASC)` finds Jumar's compiler. The folder is brought up to date first.
    """
    from jumar.cpp.host.building.toolkit import cmake_folder

    try:
        click.echo(cmake_folder())
    except (CompileError, ModuleNotFoundError, OSError) as error:
        raise click.ClickException(str(error)) from None
