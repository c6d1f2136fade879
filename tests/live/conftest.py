"""Real servers on loopback, and the service as its own process."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import av
import psutil
import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from fragvision.frames.video_writing import SETTINGS, video_writer
from fragvision.training.simulator.footage import film

PATIENCE_S = 60


def _port():
    with socket.socket() as sock:
        sock.bind(("127.0.0.1", 0))
        return sock.getsockname()[1]


@pytest.fixture
def port():
    return _port


class Server:
    def __init__(self, command, folder, until):
        self.until = until
        self.command, self.folder, self.process = command, folder, None

    def start(self):
        with (self.folder / f"{Path(self.command[0]).name}.log").open("a") as log:
            self.process = psutil.Popen(self.command, cwd=self.folder, stdout=log, stderr=log)
        self.until(self.process.net_connections)
        assert {c.laddr.ip for c in self.process.net_connections()} == {"127.0.0.1"}
        return self

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.resume()
            self.process.terminate()
            self.process.wait()


@pytest.fixture
def mosquitto(tmp_path, program, until):
    """It keeps its subscribers' sessions across a restart, as a plant's broker would."""
    servers = []

    def start(settings="allow_anonymous true"):
        port, user = _port(), psutil.Process().username()
        own = f"user {user}\nlistener {port} 127.0.0.1\npersistence true\n{settings}\n"
        (tmp_path / "mosquitto.conf").write_text(own)
        servers.append(
            Server([program("mosquitto"), "-c", "mosquitto.conf"], tmp_path, until).start()
        )
        servers[-1].port = port
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


class Subscriber(Client):
    def __init__(self, port, prepare):
        super().__init__(CallbackAPIVersion.VERSION2, "control-room", clean_session=False)
        self.messages, ready = [], threading.Event()
        self.on_connect = lambda *_: self.subscribe("fragvision/#", qos=1)
        self.on_subscribe = lambda *_: ready.set()
        self.on_message = lambda *given: self.messages.append(given[2])
        self.reconnect_delay_set(1, 1)
        prepare(self)
        self.connect("127.0.0.1", port)
        self.loop_start()
        assert ready.wait(PATIENCE_S)

    def heard(self, kind):
        return [json.loads(m.payload) for m in self.messages if m.topic.endswith(f"/{kind}")]

    @property
    def presence(self):
        return [m.payload.decode() for m in self.messages if m.topic == "fragvision/status"]

    @property
    def live(self):
        return (self.heard("live") or [{"state": None}])[-1]


@pytest.fixture
def subscribe():
    clients = []

    def subscribe(broker, prepare=lambda client: None):
        clients.append(Subscriber(broker.port, prepare))
        return clients[-1]

    yield subscribe
    for client in clients:
        client.disconnect()


@pytest.fixture(scope="session")
def clips(tmp_path_factory, loop):
    """The whole loop once, at 25 frames/s and 20 px a frame, by the frame's width."""
    folder = tmp_path_factory.mktemp("clips")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(SETTINGS, "g", "20")
        for width in (480, 400):
            with video_writer(folder / f"{width}.mp4") as write:
                for n, rgb in enumerate(film(loop.photo.rgb, width, range(0, 3200, 20))):
                    write(rgb, n / 25)
    return {width: folder / f"{width}.mp4" for width in (480, 400)}


class Publisher(threading.Thread):
    """A camera, which sends a clip round and round."""

    def __init__(self, clip, address):
        super().__init__(daemon=True)
        self.clip, self.address, self.running = clip, address, True
        self.start()

    def run(self):
        with (
            suppress(av.FFmpegError),
            av.open(self.clip) as clip,
            av.open(self.address, "w", "rtsp", {"rtsp_transport": "tcp"}) as camera,
        ):
            stream = camera.add_stream_from_template(source := clip.streams.video[0])
            packets, started = [p for p in clip.demux(source) if p.size], time.monotonic()
            for n in range(10**6):
                packet = av.Packet(bytes(packets[n % len(packets)]))
                packet.pts = packet.dts = round(n / 25 / source.time_base)
                packet.time_base, packet.stream = source.time_base, stream
                time.sleep(max(started + n / 25 - time.monotonic(), 0))
                camera.mux(packet)
                if not self.running:
                    return

    def stop(self):
        self.running = False
        self.join()


@pytest.fixture
def rtsp(tmp_path, clips, program, until):
    """MediaMTX with only RTSP over TCP. Its reader is `viewer`, with a password."""
    port, password = _port(), "hunter2!@#"
    settings = dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False) | {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        "paths": {"belt": {}},
        "authInternalUsers": [
            {"user": "camera", "pass": "camera", "permissions": [{"action": "publish"}]},
            {"user": "viewer", "pass": password, "permissions": [{"action": "read"}]},
        ],
    }
    (tmp_path / "mediamtx.yml").write_text(json.dumps(settings))
    server = Server([program("mediamtx"), "mediamtx.yml"], tmp_path, until).start()
    server.password, server.source = password, f"rtsp://viewer:${{SECRET}}@127.0.0.1:{port}/belt"
    server.publish = lambda w: Publisher(clips[w], f"rtsp://camera:camera@127.0.0.1:{port}/belt")
    yield server
    server.stop()


class Watch:
    def __init__(self, folder, clips, until):
        self.until = until
        self.folder, self.clips, self.process, self.log = folder, clips, None, ""

    def site(self, camera="", more="", source=None, scene="belt"):
        (self.folder / "site.toml").write_text(
            f"device = 'cpu'\n[store]\nreading_s = 1\n[[camera]]\nname = 'one'\nscene = '{scene}'\n"
            f"source = '{source or self.clips[480]}'\nmm_per_px = 2\n{camera}\n{more}\n"
        )
        return self

    def start(self, **environment):
        self.process = psutil.Popen(
            [sys.executable, "-m", "fragvision", "watch", self.folder / "site.toml"],
            env=os.environ | environment,
            stderr=subprocess.PIPE,
            text=True,
        )
        starts, self.reader = self.log.count("watching"), threading.Thread(target=self._read)
        self.reader.start()
        self.until(lambda: self.log.count("watching") > starts or not self.reader.is_alive(), 180)
        return self

    def _read(self):
        for line in self.process.stderr:
            self.log += line

    def stop(self):
        self.process.terminate()
        status = self.process.wait(PATIENCE_S)
        self.reader.join()
        return status

    def rows(self, table="readings"):
        with closing(sqlite3.connect(self.folder / "site.db")) as store:
            store.row_factory = sqlite3.Row
            return [dict(row) for row in store.execute(f"SELECT * FROM {table}")]


@pytest.fixture
def watch(tmp_path, clips, until):
    service = Watch(tmp_path, clips, until)
    yield service
    if service.process and service.process.poll() is None:
        service.process.kill()
    print(service.log)
    assert "Traceback" not in service.log
