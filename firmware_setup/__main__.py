"""`csi-sense-firmware`. It uses argparse so that it also runs from a checkout, with nothing installed."""

import argparse
import signal
import sys
from pathlib import Path

from csi_sense.errors import CsiSenseError
from csi_sense.radio.host import Host

from . import steps


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="csi-sense-firmware",
        description="Switch the Pi's Wi-Fi chip between Nexmon CSI and stock firmware.",
    )
    commands = parser.add_subparsers(required=True, metavar="STEP")
    for step in (steps.check, steps.activate, steps.release, steps.restore):
        command = commands.add_parser(step.__name__, help=step.__doc__, description=step.__doc__)
        command.set_defaults(step=step)
        command.add_argument("--interface", default="wlan0", help="default: wlan0")
        command.add_argument("--dry-run", action="store_true", help="print the changes without making them")
        if step is steps.activate:
            command.add_argument(
                "built", nargs="?", type=Path, metavar="FILE", help=f"default: {steps.NEXMON_FILE}"
            )
    arguments = vars(parser.parse_args())
    chosen = arguments.pop("step")
    host = Host(dry_run=arguments.pop("dry_run"), log=lambda change: print(f"  {change}", file=sys.stderr))

    # A dropped login must not leave the switch half made.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        for outcome in chosen(host, **arguments):
            if chosen is steps.check or not host.dry_run:
                print(outcome, flush=True)
    except (CsiSenseError, OSError) as error:
        sys.exit(f"csi-sense-firmware: {error}")


if __name__ == "__main__":
    main()
