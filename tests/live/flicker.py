"""Covers the screen of DISPLAY with new noise, again and again, which no encoding can shrink."""
import ctypes
import os

x11 = ctypes.CDLL("libX11.so.6")
for name in ("XOpenDisplay", "XDefaultVisual", "XDefaultGC", "XCreateImage"):
    getattr(x11, name).restype = ctypes.c_void_p
WIDTH, HEIGHT, Z_PIXMAP = 640, 480, 2
display = ctypes.c_void_p(x11.XOpenDisplay(None))
pixels = ctypes.create_string_buffer(WIDTH * HEIGHT * 4)
image = x11.XCreateImage(display, ctypes.c_void_p(x11.XDefaultVisual(display, 0)), 24, Z_PIXMAP, 0,
                         pixels, WIDTH, HEIGHT, 32, 0)
while True:
    pixels.raw = os.urandom(len(pixels))
    x11.XPutImage(display, x11.XDefaultRootWindow(display),
                  ctypes.c_void_p(x11.XDefaultGC(display, 0)), ctypes.c_void_p(image), 0, 0, 0, 0,
                  WIDTH, HEIGHT)
    x11.XSync(display, False)
