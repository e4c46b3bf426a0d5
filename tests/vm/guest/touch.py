"""Plugs in a touch screen of 1000x1000 units, and plays `FINGER X Y` and `FINGER up` lines from a file."""

import fcntl
import struct
import sys

EV_SYN, EV_KEY, EV_ABS = 0, 1, 3
BTN_TOUCH = 0x14A
ABS_X, ABS_Y, MT_SLOT, MT_X, MT_Y, MT_TRACKING_ID = 0, 1, 0x2F, 0x35, 0x36, 0x39
INPUT_PROP_DIRECT = 1
UI_DEV_CREATE, UI_DEV_SETUP, UI_ABS_SETUP = 0x5501, 0x405C5503, 0x401C5504
UI_SET_EVBIT, UI_SET_KEYBIT, UI_SET_PROPBIT = 0x40045564, 0x40045565, 0x4004556E


def plug_in(device):
    for request, bit in [(UI_SET_EVBIT, EV_KEY), (UI_SET_EVBIT, EV_ABS), (UI_SET_KEYBIT, BTN_TOUCH),
                         (UI_SET_PROPBIT, INPUT_PROP_DIRECT)]:
        fcntl.ioctl(device, request, bit)
    ranges = {ABS_X: 999, ABS_Y: 999, MT_X: 999, MT_Y: 999, MT_SLOT: 9, MT_TRACKING_ID: 9}
    for axis, highest in ranges.items():
        fcntl.ioctl(device, UI_ABS_SETUP, struct.pack("H6i", axis, 0, 0, highest, 0, 0, 0))
    fcntl.ioctl(device, UI_DEV_SETUP, struct.pack("4H80sI", 0, 0, 0, 0, b"Test touch screen", 0))
    fcntl.ioctl(device, UI_DEV_CREATE)


def report(device, finger, *place):
    axes = {MT_SLOT: finger, MT_TRACKING_ID: -1}
    if place != ("up",):
        axes |= {MT_TRACKING_ID: finger, MT_X: place[0], MT_Y: place[1]}
    for kind, code, value in [*((EV_ABS, axis, value) for axis, value in axes.items()), (EV_SYN, 0, 0)]:
        device.write(struct.pack("2lHHi", 0, 0, kind, code, int(value)))


with open("/dev/uinput", "wb", buffering=0) as uinput:
    plug_in(uinput)
    with open(sys.argv[1]) as script:
        for line in script:
            report(uinput, *line.split())
