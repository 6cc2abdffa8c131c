"""GNOME's RDP server in front of a headless Mutter, which gives each client a monitor of its own.

The server listens on every address, so all of it runs where there is only loopback, and this file,
as a program, brings connections in from a socket that was opened outside."""
import contextlib
import os
import socket
import subprocess
import sys
import threading

from desktops import PASSWORD, until

SETTINGS = """[org/gnome/desktop/remote-desktop/rdp]
enable=true
view-only=false
screen-share-mode='extend'
tls-cert='{folder}/cert.pem'
tls-key='{folder}/key.pem'
"""
SESSION = """
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem
dbus-daemon --session --nofork --address="$DBUS_SESSION_BUS_ADDRESS" &
pipewire &
until [ -S "$XDG_RUNTIME_DIR/bus" ] && [ -S "$XDG_RUNTIME_DIR/pipewire-0" ]; do sleep 0.05; done
mkdir -p /run/systemd/seats /run/systemd/sessions /run/systemd/users /run/systemd/machines
wireplumber &
mutter --headless --wayland --no-x11 &
/usr/libexec/gnome-remote-desktop-daemon --rdp-port 3389 &
until grep -q ':0D3D ' /proc/net/tcp /proc/net/tcp6; do sleep 0.05; done
until foot --fullscreen --font monospace:size=14 sh terminal; do sleep 0.1; done &
touch ready
exec "$@"
"""


@contextlib.contextmanager
def gnome(folder, terminal):
    """Gives the URL. The script `terminal` runs in a window once a client has come."""
    settings = folder / ".config/glib-2.0/settings/keyfile"
    settings.parent.mkdir(parents=True)
    settings.write_text(SETTINGS.format(folder=folder))
    (folder / "terminal").write_text(terminal)
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "LC_ALL": "C.UTF-8",
           "XDG_RUNTIME_DIR": "/run", "DBUS_SESSION_BUS_ADDRESS": "unix:path=/run/bus",
           "GSETTINGS_BACKEND": "keyfile", "GNOME_REMOTE_DESKTOP_TEST_RDP_USERNAME": "operator",
           "GNOME_REMOTE_DESKTOP_TEST_RDP_PASSWORD": PASSWORD}
    with socket.create_server(("127.0.0.1", 0)) as listener, open(folder / "log", "w") as log:
        # Its clipboard mounts a FUSE file system, for which it has to be root in there.
        session = subprocess.Popen(
            ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/run", "--unshare-user", "--uid", "0",
             "--cap-add", "ALL", "--unshare-net", "--unshare-pid", "--proc", "/proc",
             "--die-with-parent", "sh", "-c", SESSION, "sh", sys.executable, __file__,
             str(listener.fileno())], cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=log,
            stderr=log, pass_fds=[listener.fileno()])
        try:
            until(lambda: (folder / "ready").exists() or session.poll() is not None, 60)
            assert session.poll() is None, (folder / "log").read_text()
            yield f"rdp://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            session.kill()
            session.wait()


def pass_on(source, sink):
    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    outside = socket.socket(fileno=int(sys.argv[1]))
    while True:
        ends = outside.accept()[0], socket.create_connection(("127.0.0.1", 3389))
        for way in (ends, ends[::-1]):
            threading.Thread(target=pass_on, args=way).start()
