"""Stand-ins for the Pi's tools, run under each tool's name. Their shared state is one JSON file.

The nexutil answers, the kernel messages and the failures follow upstream's sources and issue threads.
None was recorded from a board.
"""

import base64
import fcntl
import json
import os
import sys
import time

ROOT = os.environ["CSI_SENSE_ROOT"]
VERSIONS = {
    True: "7.45.189 (nexmon.org/csi: a975-1) FWID 01-e1db26e2",
    False: "7.45.265 (28bca26 CY) FWID 01-b677b91b",
}
ALTERNATIVES = ["/usr/bin/update-alternatives", "--root", ROOT]


class Hang(Exception):  # noqa: N818
    """The nexutil for current kernels waits for an acknowledgement that a firmware error never brings."""


def nexutil(pi, interface, action, *rest):
    """Never fails, as the real one does not: it hangs, or the old kind prints the request's own bytes."""
    faults = set(pi["faults"])
    if "netlink" in faults:
        print("nex_init_netlink: socket error (93: Protocol not supported)", file=sys.stderr)
    answers = pi["nexmon"] and not {"crashed", "netlink"} & faults
    # The radio is powered down until -s500 turns off its power saving, which takes an interface that is up.
    if action == "-s500":
        answers = pi["powered"] = answers and pi["up"]
    elif action == "-g501":
        answers = answers and pi["up"] and pi["powered"]
    if not answers and not {"old nexutil", "netlink"} & faults:
        raise Hang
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
        pi["monitor"] = "no monitor" not in faults
    elif action == "-s500" and answers:
        block = base64.b64decode(rest[2].removeprefix("-v"))
        assert (interface, *rest[:2], len(block)) == ("-Iwlan0", "-b", "-l34", 34)
        if block[0] not in pi["refused_centres"] and "steered" not in faults:
            pi["chanspec"] = int.from_bytes(block[:2], "little")
        pi["collecting"] = bool(block[2]) and "not collecting" not in faults
        pi["filter"] = [int.from_bytes(block[8 + 6 * n : 14 + 6 * n]) for n in range(block[6])]


def ip(pi, *words):
    if words[0] == "-json":
        print(json.dumps(pi[words[1]]))
    elif pi["blocked"]:
        sys.exit("RTNETLINK answers: Operation not possible due to RF-kill")
    elif words == ("link", "set", "wlan0", "up"):
        pi["up"] = True


def iw(pi, *words):
    if words == ("reg", "get"):
        print(f"global\ncountry {pi['country']}: DFS-UNSET\n\nphy#0\ncountry 99: DFS-UNSET")
    elif "mon0" in words:
        if "stock driver" in pi["faults"]:
            sys.exit("command failed: Operation not supported (-95)")
        os.mkdir(f"{ROOT}/sys/class/net/mon0")
        pi["monitor"] = True


def rfkill(pi, *words):
    pi["blocked"] = False


def raspi_config(pi, mode, action, country):
    assert (mode, action) == ("nonint", "do_wifi_country")
    if country not in ("DE", "GB", "US"):
        sys.exit(1)
    pi.update(country=country, blocked=False)


def dpkg(pi, option):
    print(pi["userland"])


def uname(pi, option):
    print(pi["machine"])


def journalctl(pi, *words):
    print("\n".join(pi["journal"]))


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
        pi.update(up=False, powered=False, monitor=False, collecting=False, chanspec=0x1001, filter=[])
        pi["manager_knows_from"] = time.time() + pi["manager_lag_s"]
        pi["faults"] = [fault for fault in pi["faults"] if fault not in ("crashed", "stalled")]
        pi["log"].append(
            f"brcmfmac: brcmf_c_preinit_dcmds: Firmware: {pi['chip']} wl0: version {VERSIONS[pi['nexmon']]}"
        )
    with open(f"{ROOT}/proc/modules", "w") as file:
        file.writelines(f"{module} 12288 0 - Live\n" for module in loaded)


def nmcli(pi, *words):
    knows = time.time() >= pi["manager_knows_from"]
    if "RUNNING" in words:
        print("running")
    elif words[-1] == "device":
        print("eth0\nlo" + "\nwlan0" * knows)
    elif "managed" in words and not knows:
        sys.exit("Error: Device 'wlan0' not found.")
    elif "managed" in words:
        pi["managed"] = words[-1] == "yes"


def ss(pi, *words):
    print("".join(f"0 0 {address}:22 192.168.1.77:50312\n" for address in pi["logins"]), end="")


def systemctl(pi, action, *units):
    if action == "is-active":
        print("active") if units[0] in pi["active"] else sys.exit(3)
    elif action == "is-enabled":
        print("enabled") if units[0] in pi["enabled"] else sys.exit(1)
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
    try:
        act(tool, words)
    except Hang:
        time.sleep(600)


def act(tool, words):
    with open(f"{ROOT}/state.json", "r+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        pi = json.load(file)
        globals()[tool.replace("-", "_")](pi, *words)
        file.seek(0)
        file.truncate()
        json.dump(pi, file)
        show("flags", "0x1003" if pi.get("up") else "0x1002")
        show("phy80211/rfkill0/soft", int(pi["blocked"]))


def show(name, value):
    path = f"{ROOT}/sys/class/net/wlan0/{name}"
    with open(f"{ROOT}/draft", "w") as draft:
        print(value, file=draft)
    os.replace(draft.name, path)
