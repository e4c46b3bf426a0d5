"""The console of a guest that has a keyboard, and a display with the id `screen`."""

from harness import wait_until

# Stands in for the login prompt, under the real unit's handling of the terminal.
GETTY = """
[Service]
Type=simple
ExecStart=
ExecStart=sh -c 'echo login:; exec cat >>/run/typed'
"""


def type_line(guest, letter):
    for key in letter, "ret":
        for down in True, False:
            guest.send_input("key", down=down, key={"type": "qcode", "data": key})


def check_console_is_usable(guest):
    """Text is drawn, and the getty gets the keys typed now but none that were typed before."""
    def green_text():
        guest.run(r"printf '\033[42m text \033[0m\n' >/dev/tty1")
        return (guest.screendump("screen") == (0, 170, 0)).all(axis=2).any()

    guest.run(r"printf '\033[2J' >/dev/tty1")
    wait_until(green_text, "the console is drawn")
    wait_until(lambda: guest.run("grep -x cat /proc/$(systemctl show --value -p MainPID getty@tty1)/comm",
                                 status=None), "the getty reads")
    type_line(guest, "y")
    assert wait_until(lambda: guest.run("cat /run/typed"), "keys reach the console") == "y\n"
    guest.run(": >/run/typed")
