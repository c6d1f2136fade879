"""Live values to a broker at once, and the store's readings and alarms in order, however late."""

import json
import logging
import socket
import ssl
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode

from fragvision.errors import InputError
from fragvision.live.recorder import Recorder
from fragvision.live.secrets import expanded
from fragvision.live.signals import Signal
from fragvision.live.site import Mqtt
from fragvision.live.status import Board, Status
from fragvision.report.summary import without_nan
from fragvision.store.calendar import Calendar
from fragvision.store.database import Store, keep_setting, open_store, setting

log = logging.getLogger(__name__)
FORMAT_VERSION = 1
KEEPALIVE_S = 3  # the broker sends the will after half as long again
AT_ONCE, PARTING_S = 20, 2.0
TABLES = {"readings": "reading", "alarms": "alarm"}  # and the last part of each one's topic


class MqttOutput:
    def __init__(
        self, given: Mqtt, board: Board, recorder: Recorder, signals: Sequence[Signal], store: Store
    ) -> None:
        self._given, self._board, self._recorder = given, board, recorder
        self._signals = [(s.given.mqtt, s) for s in signals if s.given and s.given.mqtt]
        self._calendar, self._complaints = Calendar.of(store), set[str]()
        # What was stored before there was any broker is not owed to this one.
        last = {t: store.execute(f"SELECT max(id) FROM {t}").fetchone()[0] or 0 for t in TABLES}
        self._sent = setting(store, "mqtt_sent", last)
        self._note_sent()
        self._client, self._deadline_s = self._new_client(), float("inf")
        board.working["mqtt"] = False
        board.listeners.append(self._live)

    def _new_client(self) -> Client:
        given, client = self._given, Client(CallbackAPIVersion.VERSION2)
        if given.username:
            client.username_pw_set(given.username, given.password and expanded(given.password))
        if given.encrypted:
            try:
                context = ssl.create_default_context(cafile=given.ca_file)
                if given.certificate:
                    context.load_cert_chain(given.certificate, given.private_key)
            except ssl.SSLError as error:
                raise InputError(f"mqtt: a certificate or key is not PEM ({error})") from None
            client.tls_set_context(context)
        client.will_set(f"{given.topic}/status", "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, 2)
        client.on_connect = self._connected
        client.on_connect_fail = lambda *_: self._down("no connection, or TLS was refused")
        client.on_disconnect = lambda *_: self._down("the connection was lost")
        for topic, _ in self._signals:
            client.message_callback_add(topic, partial(self._heard, topic))
        return client

    def _connected(self, client: Any, _: Any, flags: Any, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            self._down(str(reason))
            return
        log.info("mqtt: connected")
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._board.working["mqtt"], self._complaints = True, set()
        client.publish(f"{self._given.topic}/status", "online", qos=1, retain=True)
        for topic, _ in self._signals:
            client.subscribe(topic)

    def _complain(self, cause: str) -> None:
        if cause not in self._complaints and not self._board.stop.is_set():
            log.warning("mqtt: %s", cause)
        self._complaints.add(cause)

    def _down(self, cause: str) -> None:
        self._board.working["mqtt"] = False
        self._complain(f"{cause}; readings and alarms are held")

    def _heard(self, topic: str, client: Client, _: Any, message: Any) -> None:
        for own, signal in self._signals:
            try:
                if own == topic and not message.retain:  # a retained value may be of any age
                    signal.hear_text(message.payload)
            except (KeyError, OverflowError, TypeError, ValueError):
                self._complain(f"{topic} has no number where one is expected")

    def _publish(self, kind: str, fields: dict[str, Any], qos: int) -> MQTTMessageInfo:
        message = json.dumps(without_nan({"format_version": FORMAT_VERSION, **fields}))
        return self._client.publish(f"{self._given.topic}/{fields['camera']}/{kind}", message, qos)

    def _live(self, status: Status) -> None:
        """Never retained or held: an old one would look current."""
        if self._board.working["mqtt"]:
            fields = {"camera": status.camera, "time": self._calendar.text(status.time_s)}
            more = {"alarms": sorted(status.alarms), "dropped": status.dropped}
            self._publish("live", {**fields, "state": status.state, **status.values, **more}, 0)

    def _note_sent(self) -> None:
        self._recorder.keep(partial(keep_setting, key="mqtt_sent", value=dict(self._sent)))

    def run(self, path: Path) -> None:
        given, client = self._given, self._client
        port = given.port or (8883 if given.encrypted else 1883)
        client.connect_async(given.host, port, KEEPALIVE_S)
        client.loop_start()
        with open_store(path) as store:
            while True:
                parting = self._deadline_s < float("inf")
                self._recorder.written.clear()
                if not sum(self._send(store, table) for table in TABLES):
                    if parting:
                        break
                    self._recorder.written.wait(0.5)
        if client.is_connected():
            self._delivered(client.publish(f"{given.topic}/status", "offline", 1, retain=True))
        client.disconnect()

    def close(self) -> None:
        self._deadline_s = time.monotonic() + PARTING_S
        self._recorder.written.set()

    def _send(self, store: Store, table: str) -> int:
        if not self._board.working["mqtt"] or time.monotonic() > self._deadline_s:
            return 0
        query = f"SELECT * FROM {table} WHERE id > ? ORDER BY id LIMIT {AT_ONCE}"
        rows = store.execute(query, [self._sent[table]]).fetchall()
        receipts = [self._publish(TABLES[table], self._calendar.dated(row), 1) for row in rows]
        for row, receipt in zip(rows, receipts, strict=True):
            if not self._delivered(receipt):
                break
            self._sent[table] = row["id"]
        if rows and self._board.working["store"]:
            self._note_sent()
        return len(rows)

    def _delivered(self, receipt: MQTTMessageInfo) -> bool:
        """The client sends it again by itself on each new connection, so this only waits."""
        receipt.rc = MQTTErrorCode.MQTT_ERR_SUCCESS  # it is queued even if there was no connection
        while not receipt.is_published() and time.monotonic() < self._deadline_s:
            receipt.wait_for_publish(0.2)
        return receipt.is_published()
