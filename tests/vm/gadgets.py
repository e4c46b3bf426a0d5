"""Input devices in the guest, which guest/gadgets.py makes with uinput."""

EV_KEY, EV_REL, EV_ABS = 1, 2, 3
REL_X, REL_Y, REL_DIAL = 0, 1, 7
ABS_X, ABS_Y, MT_SLOT, MT_X, MT_Y, MT_TRACKING_ID = 0, 1, 0x2F, 0x35, 0x36, 0x39
BTN_0, BTN_LEFT, BTN_TOUCH = 0x100, 0x110, 0x14A
KEY_TAB, KEY_ENTER, KEY_CTRL, KEY_SHIFT, KEY_RIGHT, KEY_POWER = 15, 28, 29, 42, 106, 116
INPUT_PROP_DIRECT = 1
REPORT = 0, 0, 0
RANGE = 4096

US_ROWS = {2: "1234567890-=", KEY_TAB: "\tqwertyuiop[]\n", 30: "asdfghjkl;", 44: "zxcvbnm,./"}
US_CODES = {character: code for first, row in US_ROWS.items() for code, character in enumerate(row, first)}
US_CONTROLS = {"\x04": "d", "\x1d": "]", "\x1e": "6"}


def keys(*codes):
    return [(EV_KEY, code, 0) for code in codes]


SINGLE_TOUCH = [*keys(BTN_TOUCH), (EV_ABS, ABS_X, RANGE - 1), (EV_ABS, ABS_Y, RANGE - 1)]
MULTI_TOUCH = [*SINGLE_TOUCH, (EV_ABS, MT_X, RANGE - 1), (EV_ABS, MT_Y, RANGE - 1), (EV_ABS, MT_SLOT, 9),
               (EV_ABS, MT_TRACKING_ID, 9)]
KEYBOARD = keys(*range(1, 112))
MOUSE = [*keys(BTN_LEFT), (EV_REL, REL_X, 0), (EV_REL, REL_Y, 0)]


def chord(*codes):
    """The events of pressing these keys in order, and releasing them."""
    changes = [*((code, 1) for code in codes), *((code, 0) for code in reversed(codes))]
    return [event for code, down in changes for event in [(EV_KEY, code, down), REPORT]]


def scanned(text):
    """The events that a scanner sends for TEXT."""
    events = []
    for character in text:
        if character in US_CONTROLS:
            events += chord(KEY_CTRL, US_CODES[US_CONTROLS[character]])
        elif character.isupper():
            events += chord(KEY_SHIFT, US_CODES[character.lower()])
        else:
            events += chord(US_CODES[character])
    return events


def finger(slot, place):
    """The events of a finger at a place, in fractions of the device, or with None of its lifting."""
    if place is None:
        return [(EV_ABS, MT_SLOT, slot), (EV_ABS, MT_TRACKING_ID, -1), (EV_KEY, BTN_TOUCH, 0), REPORT]
    x, y = (round(fraction * RANGE) for fraction in place)
    axes = {MT_SLOT: slot, MT_TRACKING_ID: slot, MT_X: x, MT_Y: y, ABS_X: x, ABS_Y: y}
    return [*((EV_ABS, axis, value) for axis, value in axes.items()), (EV_KEY, BTN_TOUCH, 1), REPORT]


def tap(place):
    return finger(0, place) + finger(0, None)


class Gadgets:
    """Devices are known by names without spaces. The kernel drops the events that a device didn't declare."""

    def __init__(self, guest):
        self.guest = guest
        self.plugged = set()
        guest.run("modprobe -a evdev uinput && mkfifo /run/orders /run/answers")
        guest.run("/usr/bin/python3 -S /usr/libexec/gadgets.py /run/orders /run/answers >/dev/console 2>&1 &")

    def _order(self, *words, codes=()):
        line = " ".join([*map(str, words), *(":".join(map(str, code)) for code in codes)])
        answer = self.guest.run(f"echo {line} >/run/orders; read -r answer </run/answers; echo $answer")
        assert answer == "done\n"

    def plug(self, name, codes, product=1):
        self._order("plug", name, product, INPUT_PROP_DIRECT if SINGLE_TOUCH[0] in codes else 0, codes=codes)
        self.plugged.add(name)

    def send(self, name, events):
        self._order("send", name, codes=events)

    def unplug(self, name):
        self._order("unplug", name)
        self.plugged.remove(name)
