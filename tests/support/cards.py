"""The logs of Wi-Fi cards, from CSI as packets × tones × antennas × streams."""

import struct

import numpy as np

SENDER = bytes.fromhex("0a0b0c0d0e0f")
MAC_FRAME = b"\x88\0\0\0" + bytes(6) + SENDER + bytes(6) + b"\x10\0" + bytes(8)
STEP_US = 10_000


def random_csi(tones, antennas, streams, packets=3, seed=0):
    real, imaginary = np.random.default_rng(seed).integers(-128, 128, (2, packets, tones, antennas, streams))
    return real + 1j * imaginary


def _stamps(csi):
    """They wrap after the second packet."""
    return [(2**32 - STEP_US - 1 + number * STEP_US) % 2**32 for number in range(len(csi))]


def _packed(fields):
    """From values and their widths in bits, lowest bit first."""
    number = at = 0
    for value, bits in fields:
        number |= (int(value) & (1 << bits) - 1) << at
        at += bits
    return number.to_bytes((at + 7) // 8, "little")


def _intel_bits(packet):
    fields = []
    for tone in packet:
        fields += [(0, 3), *((part, 8) for value in tone.ravel() for part in (value.real, value.imag))]
    return _packed(fields)


def _atheros_bits(packet):
    return _packed((part, 10) for value in packet.ravel() for part in (value.imag, value.real))


def _words(packet):
    return np.stack([packet.real, packet.imag], axis=-1).astype("<i2").tobytes()


def intel(csi, order=(0, 1, 2), wide=False, payloads=False):
    records = []
    for stamp, packet in zip(_stamps(csi), csi, strict=True):
        bits, chains = _intel_bits(packet), order[0] | order[1] << 2 | order[2] << 4
        head = struct.pack("<IH2x5BbBB", stamp, 0, *packet.shape[1:], 40, 30, 0, -92, 30, chains)
        records += [b"\xc1" + MAC_FRAME] * payloads
        records.append(b"\xbb" + head + struct.pack("<HH", len(bits), 0x100 | 0x800 * wide) + bits)
    return b"".join(len(record).to_bytes(2) + record for record in records)


def atheros(csi, order="<", error=0):
    records = []
    for stamp, packet in zip(_stamps(csi), csi, strict=True):
        bits = _atheros_bits(packet)
        head = struct.pack(order + "QHHB3x4B3xH", stamp, len(bits), 2437, error, *packet.shape, 50, 32)
        records.append(head + bits + MAC_FRAME)
    return b"".join(struct.pack(order + "H", len(record)) + record for record in records)


def feitcsi(csi, modulation=2):
    records = []
    for stamp, packet in zip(_stamps(csi), csi, strict=True):
        words, (tones, antennas, streams) = _words(packet.transpose(1, 2, 0)), packet.shape
        head = struct.pack("<I42xBB4xI4xI4x6s14x", len(words), antennas, streams, tones, 45, SENDER)
        records.append((head + struct.pack("<II", stamp, modulation << 8)).ljust(272, b"\0") + words)
    return b"".join(records)


def _matrix(packet):
    packet = packet.transpose(0, 2, 1)
    numbers = np.arange(len(packet), dtype="<i2") - len(packet) // 2
    head = b"BBv1\3" + struct.pack("<3I", *packet.shape) + b"CD\x40C"
    return numbers.tobytes() + head + packet.astype("<c16").tobytes("F")


PICOSCENES_DEVICES = {
    "QCA9300": (0x9300, lambda packet: _atheros_bits(packet.transpose(0, 2, 1))),
    "IWL5300": (0x5300, _intel_bits),
    "AX200": (0x2000, lambda packet: _words(packet.T)),
    "USRP": (0x1234, _matrix),
}


def picoscenes(csi, device, version=1):
    def segment(name, version, content):
        body = bytes([len(name)]) + name + struct.pack("<H", version) + content
        return struct.pack("<I", len(body)) + body

    number, encode = PICOSCENES_DEVICES[device]
    records = []
    for stamp, packet in zip(_stamps(csi), csi, strict=True):
        (tones, antennas, streams), bits = packet.shape, encode(packet)
        basic = struct.pack("<HQ17xbb3x", number, stamp * (1000 if device == "USRP" else 1), -92, -45)
        head = struct.pack("<HBbHQQIH", number, 0, 1, 20, 5180 * 10**6, 20 * 10**6, 312_500, tones)
        head += struct.pack("<BBBHBhI", streams, antennas, 0, 1, 0, 0, len(bits))
        segments = (
            segment(b"RxSBasic", 3, basic) + segment(b"Other", 1, b"x") + segment(b"CSI", 4, head + bits)
        )
        counts, size = (b"\1\0", struct.pack("<I", len(MAC_FRAME))) if version == 2 else (b"", b"")
        records.append(struct.pack("<IHB", 0x20150315, version, 3) + counts + segments + size + MAC_FRAME)
    return b"".join(struct.pack("<I", len(record)) + record for record in records)


def samples():
    """A small log of each kind."""
    narrow, full = random_csi(30, 2, 1), random_csi(56, 2, 1)
    return [
        intel(narrow, payloads=True),
        atheros(full),
        feitcsi(full),
        picoscenes(narrow, "IWL5300", version=2),
        *(picoscenes(full, device) for device in ("QCA9300", "AX200", "USRP")),
    ]
