"""/metrics for Prometheus, and /health."""

import json
import math
import socket
import threading
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, make_server

from prometheus_client import CollectorRegistry, ProcessCollector, make_wsgi_app
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.exposition import ThreadingWSGIServer
from prometheus_client.registry import Collector

from fragvision.live.site import Http
from fragvision.live.status import VALUES, Alarm, Board
from fragvision.settings import State


class Metrics(Collector):
    def __init__(self, board: Board) -> None:
        self._board = board

    def collect(self) -> Iterator[Any]:
        def family(kind: Any, name: str, text: str, labels: str, rows: Iterable[Any]) -> Any:
            metric = kind(f"fragvision_{name}", text, labels=labels.split())
            for *keys, value in rows:
                if not math.isnan(value):
                    metric.add_metric(list(map(str, keys)), value)
            return metric

        now, gauge = self._board.statuses(), GaugeMetricFamily
        states = ((s.camera, state, s.state is state) for s in now for state in State)
        yield family(gauge, "state", "1 for the camera's state", "camera state", states)
        alarms = ((s.camera, alarm, alarm in s.alarms) for s in now for alarm in Alarm)
        yield family(gauge, "alarm", "1 while it is on", "camera alarm", alarms)
        for name, text in VALUES.items():
            yield family(gauge, name, text, "camera", ((s.camera, s.values[name]) for s in now))
        for name in ("received", "dropped"):
            counts = ((s.camera, getattr(s, name)) for s in now)
            yield family(CounterMetricFamily, f"frames_{name}", f"Frames {name}", "camera", counts)
        working = list(self._board.working.items())
        yield family(gauge, "working", "1 while the store or output works", "part", working)


class Quiet(WSGIRequestHandler):
    timeout = 10  # for a client that connects and says nothing

    def log_message(self, *_: Any) -> None:
        pass


@asynccontextmanager
async def serve(given: Http, board: Board) -> AsyncIterator[None]:
    registry = CollectorRegistry()
    registry.register(Metrics(board))
    ProcessCollector(registry=registry)
    metrics = make_wsgi_app(registry)

    def app(request: dict[str, Any], start: Any) -> Any:
        if request["PATH_INFO"] == "/metrics":
            return metrics(request, start)
        if request["PATH_INFO"] != "/health":
            start("404 Not Found", [("Content-Type", "text/plain")])
            return [b"There are /metrics and /health.\n"]
        states = {status.camera: status.state for status in board.statuses()}
        well = all(board.working.values()) and not any(s.is_fault for s in states.values())
        start(
            "200 OK" if well else "503 Service Unavailable", [("Content-Type", "application/json")]
        )
        return [json.dumps({"healthy": well, "cameras": states, "working": board.working}).encode()]

    class Server(ThreadingWSGIServer):
        address_family = socket.AF_INET6 if ":" in given.host else socket.AF_INET

    with make_server(given.host, given.port, app, Server, Quiet) as server:
        threading.Thread(target=server.serve_forever, args=[0.2], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
