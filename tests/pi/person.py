"""Somebody at the terminal, who answers questions and walks when told to."""

import subprocess

from support.processes import BIN


def attend(*words, answers=(), walk=lambda activity: None, on=None):
    """Runs a command. `on` has what to do when it prints a line that holds some text."""
    cues = {"\aWalk now": lambda: walk("walking"), "\aYou can stop": lambda: walk("empty"), **(on or {})}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([BIN / "csi-sense", *map(str, words)], text=True, **pipes) as command:
        try:
            command.stdin.write("".join(f"{answer}\n" for answer in answers))
            command.stdin.close()
            said = ""
            for line in command.stdout:
                said += line
                for cue, action in cues.items():
                    if cue in line:
                        action()
            command.wait(30)
        finally:
            command.kill()
    assert "Traceback" not in said, said
    return command.returncode, said
