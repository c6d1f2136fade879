"""Real clients read what a PLC would."""

import asyncio
import io
import json
import socket
import subprocess
import threading
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from asyncua import Client, ua
from asyncua.crypto.cert_gen import setup_self_signed_certificate
from cryptography.x509.oid import ExtendedKeyUsageOID as Use
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families
from pymodbus.client import ModbusTcpClient

from fragvision.live.status import VALUES
from fragvision.settings import State
from fragvision.training.simulator.footage import film


def get(port, path):
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("GET", path)
    reply = connection.getresponse()
    return reply.status, reply.read().decode()


def read_node(port, name, prepare=None):
    async def read():
        client = Client(f"opc.tcp://127.0.0.1:{port}", timeout=30)
        if prepare:
            await prepare(client)
        async with client:
            node = client.get_node(
                f"ns={await client.get_namespace_index('urn:fragvision')};s={name}"
            )
            with pytest.raises(ua.UaStatusCodeError):
                await node.write_value(1.0)
            return await node.read_data_value(raise_on_bad_status=False)

    return asyncio.run(read())


def test_every_output_says_the_same(watch, mosquitto, subscribe, port, until, tmp_path):
    (tmp_path / "never").mkdir()
    broker, modbus, opcua, http = mosquitto(), port(), port(), port()
    room = subscribe(broker)
    more = "[[camera]]\nname = 'two'\nscene = 'pile'\nsource = 'never'\nmm_per_px = 1\n"
    more += f"[mqtt]\nport = {broker.port}\n[modbus]\nport = {modbus}\n"
    more += f"[opcua]\nport = {opcua}\n[http]\nport = {http}"
    limits = "oversize_mm = 100\n[camera.alarms]\np80_mm = [10, 20]\ndelay_s = 1"
    watch.site(limits, more).start()
    listening = {c.laddr for c in watch.process.net_connections() if c.status == "LISTEN"}
    assert listening == {("127.0.0.1", number) for number in (modbus, opcua, http)}
    until(lambda: len(room.heard("one/reading")) > 6)
    p80_mm = pytest.approx(room.heard("one/live")[-1]["p80_mm"], rel=0.1)
    assert {a["alarm"] for a in room.heard("one/alarm")} == {"oversize", "out_of_specification"}

    with ModbusTcpClient("127.0.0.1", port=modbus) as plc:
        beat, version, cameras, stored = plc.read_holding_registers(0, count=4).registers
        assert (version, cameras, stored) == (1, 2, 1)
        one, two = (
            plc.read_input_registers(n, count=40, device_id=7).registers for n in (100, 200)
        )
        assert (one[0], one[2], two[0]) == (1, 0b011, 0)
        assert plc.convert_from_registers(one[14:16], plc.DATATYPE.FLOAT32) == p80_mm
        assert plc.convert_from_registers(two[14:16], plc.DATATYPE.FLOAT32) == -1
        assert plc.write_register(100, 1).isError()
        assert plc.write_coil(0, True).isError()
        assert plc.read_holding_registers(300).isError()
        until(lambda: plc.read_holding_registers(0).registers[0] != beat)

    good, lost = (read_node(opcua, f"{camera}/p80_mm") for camera in ("one", "two"))
    assert (good.Value.Value, good.StatusCode.name) == (p80_mm, "Good")
    assert lost.StatusCode.name == "BadNoCommunication"

    metrics = text_string_to_metric_families(get(http, "/metrics")[1])
    values = {(s.name, *s.labels.values()): s.value for m in metrics for s in m.samples}
    assert values["fragvision_p80_mm", "one"] == p80_mm
    assert values["fragvision_state", "two", "lost"] == 1
    assert ("fragvision_p80_mm", "two") not in values
    status, health = get(http, "/health")
    assert (status, json.loads(health)["cameras"]) == (503, {"one": "good", "two": "lost"})
    assert watch.stop() == 0


def test_the_register_map_and_states_are_as_documented():
    text = (Path(__file__).parents[2] / "docs/plant.md").read_text()
    for n, name in enumerate(VALUES):
        assert f"| {10 + 2 * n} | `{name}` |" in text
    for state in State:
        assert f"| {state.code} | `{state}` |" in text


def test_speed_and_tonnage_come_from_the_plant(watch, mosquitto, subscribe, port, until):
    """The second camera is given the first one's speed, over Modbus and over OPC UA."""
    broker, modbus, opcua = mosquitto(), port(), port()
    room = subscribe(broker)
    first = "[camera.belt_speed]\nmqtt = 'plc/speed'\nfactor = 0.01\nstale_s = 2\n"
    first += "[camera.tonnage]\nmqtt = 'plc/scale'\nkey = 'tph'\nstale_s = 2"
    more = f"[[camera]]\nname = 'two'\nscene = 'belt'\nsource = '{watch.clips[400]}'\n"
    more += f"mm_per_px = 2\n[camera.belt_speed]\nmodbus = '127.0.0.1'\nport = {modbus}\n"
    more += f"holding = 122\n[camera.tonnage]\nopcua = 'opc.tcp://127.0.0.1:{opcua}'\n"
    more += "node = 'ns=2;s=one/tonnes_per_hour'\n"
    more += f"[mqtt]\nport = {broker.port}\n[modbus]\nport = {modbus}\n[opcua]\nport = {opcua}"
    watch.site(first, more).start()

    def latest(topic):
        return (room.heard(topic) or [{}])[-1]

    def telling(condition):
        room.publish("plc/speed", "nonsense")
        room.publish("plc/speed", "105")
        room.publish("plc/scale", '{"tph": 7200}')
        return condition()

    until(lambda: telling(lambda: latest("two/reading").get("tonnes")))
    until(lambda: telling(lambda: latest("two/live")["speed_m_s"] == pytest.approx(1.05)))
    reading = latest("two/reading")
    row = watch.rows()[reading["id"] - 1]
    assert reading["tonnes"] == pytest.approx(2 * (row["end_s"] - row["start_s"]), rel=0.01)
    until(lambda: latest("one/live")["tonnes_per_hour"] is None)  # once the plant has gone quiet
    until(lambda: latest("one/live")["speed_m_s"] == pytest.approx(1, rel=0.03))
    assert watch.stop() == 0


def test_tls_and_passwords(watch, mosquitto, subscribe, port, until, tmp_path):
    def run(command):
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)

    for name in ("broker", "stranger"):
        new = f"openssl req -x509 -newkey rsa:2048 -nodes -keyout {name}.key -out {name}.pem"
        run(f"{new} -subj /CN={name} -addext subjectAltName=IP:127.0.0.1")
    run("mosquitto_passwd -c -b users plant hunter2")
    broker = mosquitto("certfile broker.pem\nkeyfile broker.key\npassword_file users")
    for name, uses in (("server", [Use.SERVER_AUTH]), ("client", [Use.CLIENT_AUTH])):
        files = tmp_path / f"{name}-key.pem", tmp_path / f"{name}.der"
        asyncio.run(setup_self_signed_certificate(*files, f"urn:fragvision:{name}", "x", uses, {}))

    def log_in(client):
        client.tls_set(str(tmp_path / "broker.pem"))
        client.username_pw_set("plant", "hunter2")

    room, opcua, login = subscribe(broker, log_in), port(), "username = 'plant'\npassword = '${P}'"
    more = f"[opcua]\nport = {opcua}\ncertificate = 'server.der'\nprivate_key = 'server-key.pem'\n"
    more += f"{login}\n[mqtt]\nport = {broker.port}\n{login}\nca_file = "
    watch.site(more=f"{more}'stranger.pem'").start(P="hunter2")
    until(lambda: "TLS was refused" in watch.log and watch.rows())
    assert (watch.stop(), room.messages) == (0, [])
    watch.site(more=f"{more}'broker.pem'").start(P="hunter2")
    until(lambda: room.live["state"] == "good")
    assert until(lambda: room.heard("reading"))[0]["id"] == 1

    def secured(password):
        async def prepare(client):
            client.application_uri = "urn:fragvision:client"
            keys = f"{tmp_path / 'client.der'},{tmp_path / 'client-key.pem'}"
            await client.set_security_string(f"Basic256Sha256,SignAndEncrypt,{keys}")
            if password:
                client.set_user("plant")
                client.set_password(password)

        return prepare

    assert read_node(opcua, "one/state", secured("hunter2")).Value.Value == "good"
    for prepare in (None, secured(None), secured("wrong")):
        with pytest.raises(ua.UaError):
            read_node(opcua, "one/state", prepare)
    assert (watch.stop(), "hunter2" in watch.log) == (0, False)


@pytest.mark.parametrize("output", ["modbus", "http"])
def test_a_port_in_use_is_named(watch, output):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        watch.site(more=f"[{output}]\nport = {taken.getsockname()[1]}").start()
        assert watch.process.wait(60) == 1
    assert f"{output}: cannot serve on 127.0.0.1:" in watch.log


def test_http_cameras(watch, loop, pile, until):
    def jpeg(rgb):
        Image.fromarray(rgb).save(file := io.BytesIO(), "JPEG", quality=90)
        return file.getvalue()

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            if self.path == "/still.jpg":
                self.send_header("Content-Length", len(body := jpeg(pile[:400, :400])))
                self.end_headers()
                self.wfile.write(body)
                return
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            for body in map(jpeg, film(loop.photo.rgb, 480, range(0, 4000, 40))):
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(body)}\r\n\r\n"
                self.wfile.write(head.encode() + body + b"\r\n")
                time.sleep(0.08)

    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        more = f"[[camera]]\nname = 'two'\nscene = 'pile'\nsource = '{address}/still.jpg'\n"
        watch.site(more=f"{more}mm_per_px = 3", source=f"{address}/video").start()
        until(lambda: "two: frozen" in watch.log)
        assert watch.stop() == 0
        server.shutdown()
    counts = {n: [r["fragments"] for r in watch.rows() if r["camera"] == n] for n in ("one", "two")}
    assert sum(counts["one"]) > 100
    assert sum(map(bool, counts["two"])) == 1
