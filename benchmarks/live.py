"""Follow a simulated 1280x720 belt at 25 frames/s from RTSP to MQTT, with real servers.

    python benchmarks/live.py MINUTES [PIXELS_PER_FRAME]

It needs mediamtx and mosquitto on the PATH. The camera, both servers and the subscriber share the
machine with the service. A delay runs from when a frame is handed to the RTSP server to when the
subscriber has the message about it, so it includes waiting for the next packet and decoding.
"""

import json
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import av
import numpy as np
import psutil
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from fragvision.frames.video_writing import video_writer
from fragvision.training.simulator.footage import film, loaded_belt

RATE, LENGTH_PX, SETTLE_S = 25, 6400, 15


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as sock:
        return sock.getsockname()[1]


def publish(clip: Path, address: str, sent: list[float], stop: threading.Event) -> None:
    with av.open(clip) as file, av.open(address, "w", "rtsp", {"rtsp_transport": "tcp"}) as camera:
        stream = camera.add_stream_from_template(source := file.streams.video[0])
        packets, started = [bytes(p) for p in file.demux(source) if p.size], time.time()
        while not stop.wait(started + len(sent) / RATE - time.time()):
            packet = av.Packet(packets[len(sent) % len(packets)])
            packet.pts = packet.dts = round(len(sent) / RATE / source.time_base)
            packet.time_base, packet.stream = source.time_base, stream
            sent.append(time.time())
            camera.mux(packet)


def main(minutes: float, step_px: float = 80) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        rtsp, mqtt, modbus, opcua, http = (free_port() for _ in range(5))
        belt = loaded_belt(3004, 720, LENGTH_PX, 45).photo.rgb
        with video_writer(folder / "belt.mp4") as write:
            for n, rgb in enumerate(film(belt, 1280, np.arange(0, LENGTH_PX, step_px))):
                write(rgb, n / RATE)
        server = dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False) | {"paths": {"belt": {}}}
        server |= {"rtspAddress": f"127.0.0.1:{rtsp}", "rtspTransports": ["tcp"]}
        (folder / "mediamtx.yml").write_text(json.dumps(server))
        (folder / "mosquitto.conf").write_text(
            f"listener {mqtt} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\n"
        )
        (folder / "site.toml").write_text(
            f"[store]\nreading_s = 5\n[[camera]]\nname = 'belt'\nscene = 'belt'\nmm_per_px = 1.5\n"
            f"source = 'rtsp://127.0.0.1:{rtsp}/belt'\n[mqtt]\nport = {mqtt}\n"
            f"[modbus]\nport = {modbus}\n[opcua]\nport = {opcua}\n[http]\nport = {http}\n"
        )

        def start(*command: str) -> psutil.Process:
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            process = psutil.Popen([shutil.which(command[0]), *command[1:]], cwd=folder, **quiet)
            stack.callback(process.wait)
            stack.callback(process.terminate)
            return process

        start("mediamtx", "mediamtx.yml")
        start("mosquitto", "-c", "mosquitto.conf")
        time.sleep(2)
        sent, heard, stop = [], [], threading.Event()
        address = f"rtsp://127.0.0.1:{rtsp}/belt"
        camera = threading.Thread(target=publish, args=[folder / "belt.mp4", address, sent, stop])
        camera.start()
        stack.callback(camera.join)
        stack.callback(stop.set)
        room = Client(CallbackAPIVersion.VERSION2)
        room.on_message = lambda *given: heard.append((time.time(), json.loads(given[2].payload)))
        room.connect("127.0.0.1", mqtt)
        room.subscribe("fragvision/belt/live")
        room.loop_start()
        service = start(sys.executable, "-m", "fragvision", "watch", "site.toml")
        time.sleep(SETTLE_S)
        heard.clear()
        since, memory_mb = time.time(), []
        service.cpu_percent()
        for _ in range(11):
            memory_mb.append(round(service.memory_info().rss / 1e6, 1))
            time.sleep(6 * minutes * (len(memory_mb) <= 10))
        cores = service.cpu_percent() / 100
        totals = "sum(travel_m), sum(covered_m), sum(dropped), sum(end_s - start_s)"
        query = f"SELECT {totals} FROM readings WHERE start_s > ?"
        row = sqlite3.connect(folder / "site.db").execute(query, [since]).fetchone()

    got, decoded = np.array(
        [(t, datetime.fromisoformat(m["time"]).timestamp()) for t, m in heard]
    ).T
    # The decoder gives up a frame only once the next one has begun to arrive.
    delay_ms = 1e3 * (got - np.array(sent)[np.searchsorted(sent, decoded) - 2])
    true_m = row[3] * RATE * step_px * 1.5e-3
    print(f"{len(heard)} messages, {np.mean([m['state'] == 'good' for _, m in heard]):.1%} good")
    print("delay in ms, median, 99% and worst:", np.percentile(delay_ms, [50, 99, 100]).round())
    print(
        f"of {true_m:.0f} m of belt: {row[0] / true_m:.1%} tracked, {row[1] / true_m:.1%} covered"
    )
    print(f"{row[2]} frames dropped; {cores:.2f} cores; {heard[-1][1]['fragments']} rocks a minute")
    print("memory in MB:", *memory_mb)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
