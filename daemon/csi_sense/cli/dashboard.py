"""`csi-sense dashboard`"""

import sys
from contextlib import closing
from typing import Annotated

import typer

from csi_sense.config.keys import load_config
from csi_sense.config.receivers import is_loopback
from csi_sense.config.values import Endpoint
from csi_sense.dashboard.listening import link_to, listen
from csi_sense.dashboard.secret import Token
from csi_sense.errors import CsiSenseError
from csi_sense.terminal import ConfigOption, StateDirOption, needing_extra, say


def command(
    host: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="0.0.0.0 lets in a phone. Default: as in dashboard.listen."),
    ] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="0 takes any free port.")] = None,
    new_token: Annotated[bool, typer.Option("--new-token", help="Make earlier links useless.")] = False,
    serve: Annotated[
        bool, typer.Option("--serve", help="For the unit: keep the link out of the log.")
    ] = False,
    config: ConfigOption = None,
    state_dir: StateDirOption = None,
) -> None:
    """Print the link to the dashboard, and serve it unless it is running already."""
    settings = load_config(config, state_dir)
    configured, token = settings.dashboard.listen, Token(settings.state_dir)
    address = Endpoint(host or configured.host, configured.port if port is None else port)
    secret = token.establish(new_token)
    if not (listener := listen(address, configured, secret)):
        if serve:
            raise CsiSenseError(f"another dashboard is serving on {address}")
        _show_link(address, secret)
        return
    with needing_extra("dashboard"):
        from aiohttp import web
    from csi_sense.dashboard.feed import Feed
    from csi_sense.dashboard.server import create_app

    feed = Feed(settings)
    with closing(feed.packets):
        if serve:
            say(f"Listening on {address}. `csi-sense dashboard` prints the link.")
        else:
            _show_link(address._replace(port=listener.getsockname()[1]), secret)
            feed.packets.wake()
        web.run_app(create_app(feed, token), sock=listener, print=None, access_log=None, shutdown_timeout=1)


def _show_link(address: Endpoint, secret: str) -> None:
    link = link_to(address, secret)
    if not is_loopback(address.host):
        say("Whoever has this link can see when you are home, and change the sensor. It is not encrypted.")
        if sys.stderr.isatty():
            with needing_extra("dashboard"):
                import segno
            segno.make(link).terminal(sys.stderr, compact=True)
    typer.echo(link)
