"""`csi-sense dashboard`"""

import os
import socket
import sys
import threading
from pathlib import Path
from typing import Annotated

import typer

from csi_sense.config.keys import load_config
from csi_sense.config.values import Endpoint
from csi_sense.errors import explained
from csi_sense.terminal import ConfigOption, StateDirOption, needing_extra, say

EVERY_ADDRESS = ("0.0.0.0", "::")


def command(
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets in a phone, with a token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8550,
    new_token: Annotated[bool, typer.Option("--new-token", help="Make earlier links useless.")] = False,
    config: ConfigOption = None,
    state_dir: StateDirOption = None,
) -> None:
    """Serve a live page: waterfall, scores, timeline, link health and guided calibration."""
    with needing_extra("dashboard"):
        import segno
        from aiohttp import web
    from csi_sense.dashboard.access import is_loopback, load_token
    from csi_sense.dashboard.feed import Feed
    from csi_sense.dashboard.server import create_app

    feed = Feed(load_config(config, state_dir))
    with explained(f"cannot listen on {Endpoint(host, port)}"):
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    settings_dir = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    token = load_token(settings_dir / "csi-sense/dashboard-token", new_token)

    name = f"{socket.gethostname().partition('.')[0]}.local" if host in EVERY_ADDRESS else host
    link = f"http://{Endpoint(name, listener.getsockname()[1])}/"
    if not is_loopback(host):
        link += f"#{token}"
        say("Whoever has this link can watch and recalibrate the sensor. It is not encrypted.")
        if sys.stderr.isatty():
            segno.make(link).terminal(sys.stderr, compact=True)
    typer.echo(link)

    stop = threading.Event()
    gatherer = threading.Thread(target=feed.gather, args=(stop,))
    gatherer.start()
    try:
        web.run_app(create_app(feed, token), sock=listener, print=None, access_log=None, shutdown_timeout=1)
    finally:
        stop.set()
        gatherer.join()
