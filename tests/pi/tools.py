"""Stand-ins for the Pi's tools, run under each tool's name. Their shared state is one JSON file.

The nexutil answers, the kernel messages and the failures follow upstream's sources and issue threads.
None was recorded from a board.
"""

import base64
import fcntl
import json
import os
import sys

ROOT = os.environ["CSI_SENSE_ROOT"]
VERSIONS = {
    True: "7.45.189 (nexmon.org/csi: a975-1) FWID 01-e1db26e2",
    False: "7.45.265 (28bca26 CY) FWID 01-b677b91b",
}
ALTERNATIVES = ["/usr/bin/update-alternatives", "--root", ROOT]


def nexutil(pi, interface, action, *rest):
    """Exits 0 whatever happens, as the real one does."""
    if "netlink" in pi["faults"]:
        print("nex_init_netlink: socket error (93: Protocol not supported)", file=sys.stderr)
    answers = pi["up"] and pi["nexmon"] and not {"crashed", "netlink"} & set(pi["faults"])
    if action == "-k":
        print(
            f"chanspec: {pi['chanspec']:#06x}, {pi['chanspec'] & 255}"
            if answers
            else "chanspec: 0x6863, 85/160"
        )
    elif action == "-m":
        print(f"monitor: {int(answers and pi['monitor'])}")
    elif action == "-g501":
        print(f"0x000000: {int(answers and pi['collecting']):02x} 00 00 00     ....")
    elif action == "-m1" and answers:
        pi["monitor"] = "no monitor" not in pi["faults"]
    elif action == "-s500" and answers:
        block = base64.b64decode(rest[2].removeprefix("-v"))
        assert (interface, *rest[:2], len(block)) == ("-Iwlan0", "-b", "-l34", 34)
        if block[0] not in pi["refused_centres"] and "steered" not in pi["faults"]:
            pi["chanspec"] = int.from_bytes(block[:2], "little")
        pi["collecting"] = bool(block[2]) and "not collecting" not in pi["faults"]


def ip(pi, *words):
    if words[0] == "-json":
        print(json.dumps(pi[words[1]]))
    elif "no country" in pi["faults"] or pi["blocked"]:
        sys.exit("RTNETLINK answers: Operation not possible due to RF-kill")
    elif words == ("link", "set", "wlan0", "up"):
        pi["up"] = True


def iw(pi, *words):
    if "mon0" in words:
        if "stock driver" in pi["faults"]:
            sys.exit("command failed: Operation not supported (-95)")
        os.mkdir(f"{ROOT}/sys/class/net/mon0")
        pi["monitor"] = True


def rfkill(pi, *words):
    pi["blocked"] = False


def dmesg(pi):
    print("\n".join(pi["log"]))


def modprobe(pi, *words):
    with open(f"{ROOT}/proc/modules") as file:
        loaded = [line.split()[0] for line in file]
    if words == ("-r", "brcmfmac") and "brcmfmac_wcc" in loaded:
        sys.exit("modprobe: FATAL: Module brcmfmac is in use.")
    if words[0] == "-r":
        loaded.remove(words[1])
    else:
        loaded = ["brcmfmac_wcc", "brcmfmac"]
        with open(ROOT + os.readlink(f"{ROOT}/etc/alternatives/cyfmac43455-sdio.bin"), "rb") as file:
            pi["nexmon"] = b"nexmon" in file.read() and "will not load" not in pi["faults"]
        pi.update(up=False, monitor=False, collecting=False, chanspec=0x1001)
        pi["faults"] = [fault for fault in pi["faults"] if fault not in ("crashed", "stalled")]
        pi["log"].append(
            f"brcmfmac: brcmf_c_preinit_dcmds: Firmware: BCM4345/6 wl0: version {VERSIONS[pi['nexmon']]}"
        )
    with open(f"{ROOT}/proc/modules", "w") as file:
        file.writelines(f"{module} 12288 0 - Live\n" for module in loaded)


def nmcli(pi, *words):
    if "RUNNING" in words:
        print("running")
    elif "managed" in words:
        pi["managed"] = words[-1] == "yes"


def ss(pi, *words):
    print("".join(f"0 0 {address}:22 192.168.1.77:50312\n" for address in pi["logins"]), end="")


def systemctl(pi, action, *units):
    if action == "is-active":
        print("active") if units[0] in pi["active"] else sys.exit(3)
    else:
        pi["active"] = list(units) if action == "restart" else []


def id(pi, *words):
    print(os.getuid())


def main():
    tool, words = os.path.basename(sys.argv[0]), sys.argv[1:]
    with open(f"{ROOT}/calls", "a") as calls:
        print(tool, *words, file=calls)
    if tool == "update-alternatives":
        os.execv(ALTERNATIVES[0], ALTERNATIVES + words)
    with open(f"{ROOT}/state.json", "r+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        pi = json.load(file)
        globals()[tool](pi, *words)
        file.seek(0)
        file.truncate()
        json.dump(pi, file)
        with open(f"{ROOT}/sys/class/net/wlan0/flags", "w") as flags:
            print("0x1003" if pi.get("up") else "0x1002", file=flags)
