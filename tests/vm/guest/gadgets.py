"""Makes input devices with uinput. Takes orders from the first FIFO, and answers each on the second.

plug NAME PRODUCT PROPERTY TYPE:CODE:MAXIMUM...
send NAME TYPE:CODE:VALUE...
unplug NAME
"""

import fcntl
import os
import struct
import sys
import time

EV_SYN, EV_KEY, EV_REL, EV_ABS = 0, 1, 2, 3
UI_DEV_CREATE, UI_DEV_SETUP, UI_ABS_SETUP = 0x5501, 0x405C5503, 0x401C5504
UI_SET_EVBIT, UI_SET_KEYBIT, UI_SET_RELBIT, UI_SET_PROPBIT = 0x40045564, 0x40045565, 0x40045566, 0x4004556E
BUS_USB, VENDOR = 3, 0x1234

devices = {}


def numbers(words):
    return [tuple(map(int, word.split(":"))) for word in words]


def plug(name, product, properties, *codes):
    device = devices[name] = os.open("/dev/uinput", os.O_WRONLY)
    if int(properties):
        fcntl.ioctl(device, UI_SET_PROPBIT, int(properties))
    for kind, code, maximum in numbers(codes):
        fcntl.ioctl(device, UI_SET_EVBIT, kind)
        if kind == EV_ABS:
            fcntl.ioctl(device, UI_ABS_SETUP, struct.pack("H6i", code, 0, 0, maximum, 0, 0, 0))
        else:
            fcntl.ioctl(device, UI_SET_KEYBIT if kind == EV_KEY else UI_SET_RELBIT, code)
    identity = struct.pack("4H80sI", BUS_USB, VENDOR, int(product), 0, name.encode(), 0)
    fcntl.ioctl(device, UI_DEV_SETUP, identity)
    fcntl.ioctl(device, UI_DEV_CREATE)


def send(name, *events):
    for kind, code, value in numbers(events):
        os.write(devices[name], struct.pack("2lHHi", 0, 0, kind, code, value))
        if kind == EV_SYN:
            time.sleep(0.002)  # the daemon's turn, as the kernel keeps few events for it


def unplug(name):
    os.close(devices.pop(name))


def open_fifo(path, mode):
    """Holding both of its ends keeps it open from one command of the test to the next."""
    return open(os.open(path, os.O_RDWR), mode, buffering=1)


with open_fifo(sys.argv[1], "r") as orders, open_fifo(sys.argv[2], "w") as answers:
    for order in orders:
        verb, *arguments = order.split()
        try:
            {"plug": plug, "send": send, "unplug": unplug}[verb](*arguments)
            answers.write("done\n")
        except (OSError, KeyError) as error:
            answers.write(f"{error!r}\n")
