"""A real VNC client: gtk-vnc's, without its window."""

import ctypes
import socket
from ctypes import CFUNCTYPE, c_char_p, c_int, c_uint8, c_uint16, c_void_p

import numpy as np

from harness import wait_until

ENCODINGS = {"raw": 0, "hextile": 5, "tight": 7, "zrle": 16}
DESKTOP_SIZE, RICH_CURSOR = -223, -239
NO_SECURITY = 1


class PixelFormat(ctypes.Structure):
    _fields_ = [("bits", c_uint8), ("depth", c_uint8), ("byte_order", c_uint16), ("true_color", c_uint8),
                ("maxima", c_uint16 * 3), ("shifts", c_uint8 * 3), ("room", c_uint8 * 32)]


RGBX = PixelFormat(32, 24, 1234, 1, (255, 255, 255), (0, 8, 16))


class Viewer:
    """`pixels` is what it shows, and `boxes` has the x, y, w and h of each rectangle that came."""

    def __init__(self, path, encoding="zrle", extras=(DESKTOP_SIZE, RICH_CURSOR)):
        self.library = ctypes.CDLL("libgvnc-1.0.so.0")
        for maker in "vnc_connection_new", "vnc_connection_get_pixel_format", "vnc_base_framebuffer_new":
            getattr(self.library, maker).restype = c_void_p
        self.connection = c_void_p(self.library.vnc_connection_new())
        self.encodings = [ENCODINGS[encoding], *extras]
        self.boxes, self.kept, self.buffer, self.gone = [], [], None, False
        self._on("auth-choose-type", lambda _: self._call("set_auth_type", NO_SECURITY), c_void_p)
        self._on("initialized", self._begin)
        self._on("desktop-resize", self._resize, c_int, c_int)
        self._on("framebuffer-update", self._updated, c_int, c_int, c_int, c_int)
        self._on("disconnected", lambda: setattr(self, "gone", True))
        with socket.socket(socket.AF_UNIX) as plain:
            plain.connect(str(path))
            self._call("open_fd", plain.detach())
        self.wait(lambda: self.boxes or self.gone, "the first picture comes")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def _call(self, name, *arguments):
        return getattr(self.library, "vnc_connection_" + name)(self.connection, *arguments)

    def _on(self, signal, handler, *types):
        callback = CFUNCTYPE(None, c_void_p, *types, c_void_p)(lambda *given: handler(*given[1:-1]) and None)
        self.kept.append(callback)
        self.library.g_signal_connect_data(self.connection, c_char_p(f"vnc-{signal}".encode()), callback,
                                           None, None, 0)

    def _begin(self):
        self._call("set_encodings", len(self.encodings), (c_int * len(self.encodings))(*self.encodings))
        self._resize(self._call("get_width"), self._call("get_height"))

    def _resize(self, width, height):
        self.buffer = np.full((height, width, 4), 77, np.uint8)
        self.kept.append(self.buffer)
        framebuffer = c_void_p(self.library.vnc_base_framebuffer_new(
            c_void_p(self.buffer.ctypes.data), width, height, width * 4, ctypes.byref(RGBX),
            c_void_p(self._call("get_pixel_format"))))
        self._call("set_framebuffer", framebuffer)
        self._call("framebuffer_update_request", False, 0, 0, width, height)

    def _updated(self, *box):
        self.boxes.append(box)
        self._call("framebuffer_update_request", True, 0, 0, *self.buffer.shape[1::-1])

    @property
    def pixels(self):
        return self.buffer[..., :3]

    def wait(self, condition, what):
        """As wait_until. The client runs only in here."""
        def check():
            for _ in range(1000):
                if not self.library.g_main_context_iteration(None, False):
                    break
            return condition()
        return wait_until(check, what)

    def wait_for(self, picture):
        self.wait(lambda: np.array_equal(self.pixels, picture), "the viewer shows the picture")

    def point(self, x, y, *masks):
        """Sends the pointer's place with each mask of buttons in turn."""
        for mask in masks:
            self._call("pointer_event", mask, x, y)
        self.wait(lambda: True, "it is sent")

    def key(self, keysym, *downs):
        for down in downs:
            self._call("key_event", down, keysym, 0)
        self.wait(lambda: True, "it is sent")

    def close(self):
        if not self.gone:
            self._call("shutdown")
            self.wait(lambda: self.gone, "the viewer has hung up")
