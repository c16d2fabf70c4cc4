import fcntl
import os
import termios
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from csi_sense.capture.clocks import ClockOffset
from csi_sense.capture.frames import joined
from csi_sense.capture.listening import listen_for
from csi_sense.capture.playback import paced
from csi_sense.capture.serial_ports import SerialPort
from csi_sense.capture.sources import Serial
from csi_sense.capture.tally import Tally
from csi_sense.simulation.esp32 import serial_lines
from support.boards import Board, Bridge
from support.captures import noise


@pytest.fixture(params=[Board, Bridge])
def board(request, tmp_path):
    made = request.param(tmp_path)
    yield made
    made.unplug()


def test_lines_that_come_in_bunches_are_spread_by_the_boards_clock(board):
    board.plug_in()
    with ThreadPoolExecutor() as pool:
        hearing = pool.submit(listen_for, 1.5, Serial(board.port), Tally())
        for frames in paced([noise(170)], step_s=0.2):
            board.print(serial_lines(frames))
            if hearing.done():
                break
    (frames,) = joined(hearing.result())
    assert len(frames) >= 60
    assert np.quantile(np.diff(frames.time), [0.1, 0.9]) == pytest.approx(0.01, abs=1e-5)
    assert 0 < time.time() - frames.time[-1] < 2


def test_a_missing_board_is_named_as_the_cause(board):
    with pytest.raises(OSError, match=r"is the board plugged in|refused"):
        listen_for(1, Serial(board.port), Tally())


def test_a_port_that_is_taken_or_no_port_is_named_as_the_cause(tmp_path, request):
    request.addfinalizer((board := Board(tmp_path).plug_in()).unplug)
    with closing(SerialPort(Serial(board.port), Tally())), pytest.raises(OSError, match="another program"):
        SerialPort(Serial(board.port), Tally())
    (tmp_path / "log.csv").touch()
    with pytest.raises(OSError, match="cannot be set up as a serial port"):
        SerialPort(Serial(str(tmp_path / "log.csv")), Tally())


def test_neither_opening_nor_closing_lowers_the_lines_that_reset_a_board(tmp_path, request, monkeypatch):
    """A pseudo-terminal has no such lines, so the requests for them are caught."""
    request.addfinalizer((board := Board(tmp_path).plug_in()).unplug)
    request.addfinalizer(lambda: os.close(terminal))
    settings = termios.tcgetattr(terminal := os.open(board.port, os.O_RDWR | os.O_NOCTTY))
    settings[2] |= termios.HUPCL
    termios.tcsetattr(terminal, termios.TCSANOW, settings)
    asked = []
    monkeypatch.setattr(fcntl, "ioctl", lambda _, code, *rest: asked.append(code))
    SerialPort(Serial(board.port), Tally()).close()
    assert set(asked) == {termios.TIOCMBIS}
    assert not termios.tcgetattr(terminal)[2] & termios.HUPCL


@pytest.mark.parametrize("drift", [-1e-4, 1e-4])
def test_a_boards_clock_is_followed_through_drift_delays_and_a_step_of_ours(drift):
    offset, rng = ClockOffset(), np.random.default_rng(0)
    true = 1.8e9 + np.arange(0, 3600, 0.25)
    radio = (true - true[0]) * (1 + drift)
    true[7000:] += 500
    arrived = true + rng.exponential(0.02, len(true))
    errors = (
        np.array([each + offset.update(each, at) for each, at in zip(radio, arrived, strict=True)]) - true
    )
    assert np.quantile(np.abs(errors), 0.99) < 0.015
