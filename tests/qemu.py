"""QEMU's VNC server on loopback, with a guest that only tells which keys it gets."""
import subprocess

from desktops import PASSWORD, free_port, is_listening, until

DEBUG_PORT = 0xe9
BOOT_SECTOR = bytes([
    0xfb,              # sti
    0xb0, ord("!"),    # mov al, '!', to say that it has started
    0xe6, DEBUG_PORT,  # out DEBUG_PORT, al
    0xb4, 0x00,        # mov ah, 0
    0xcd, 0x16,        # int 16h, which waits for a key
    0xeb, 0xf8,        # jmp to the out
]).ljust(510, b"\0") + b"\x55\xaa"


class Qemu:
    """Use it in a `with`. `objects` are for -object, and `options` follow those of -vnc."""

    def __init__(self, folder, *options, objects=()):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "disk").write_bytes(BOOT_SECTOR)
        self.keys = folder / "keys"
        port, websocket = free_port(), free_port()
        self.vnc, self.ws = f"vnc://127.0.0.1:{port}", f"ws://127.0.0.1:{websocket}/"
        objects = [f"secret,id=password,data={PASSWORD}", *objects]
        self.process = subprocess.Popen(
            ["qemu-system-i386", "-accel", "tcg", "-m", "16", "-nodefaults", "-nic", "none", "-vga",
             "std", "-drive", "file=disk,format=raw", "-debugcon", "file:keys",
             *(word for made in objects for word in ("-object", made)), "-vnc",
             ",".join([f"127.0.0.1:{port - 5900}", f"websocket=127.0.0.1:{websocket}", *options])],
            cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        try:
            until(lambda: is_listening(websocket) and self.keys.exists() and self.keys.read_bytes())
        except BaseException:
            self.__exit__()
            raise

    def typed(self):
        return self.keys.read_bytes().decode("latin-1")[1:]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
