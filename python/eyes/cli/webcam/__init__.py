"""`eyes webcam`: gaze on a screen from an ordinary camera."""

import typer

from eyes.cli.webcam import live, reflection, video

app = typer.Typer()
commands = typer.Typer(help="Gaze on a screen from an ordinary camera.", no_args_is_help=True)
for command in (live.live, video.track, video.simulate, reflection.reflection):
    commands.command()(command)
app.add_typer(commands, name="webcam")
