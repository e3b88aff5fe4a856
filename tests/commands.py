from typer.testing import CliRunner

from retro_env.training.cli.app import build


def retro(line, *words):
    """What the command prints. It must succeed."""
    arguments = [*line.split(), *map(str, words)]
    result = CliRunner().invoke(build(), arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout
