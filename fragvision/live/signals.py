"""Numbers that the plant already has: a belt's speed, and a belt scale's rate."""

import asyncio
import json
import logging
import math
import threading
import time
from collections.abc import AsyncIterator
from typing import Any

from fragvision.live.secrets import expanded
from fragvision.live.site import PlantValue

log = logging.getLogger(__name__)
POLL_S, TIMEOUT_S = 0.5, 2


class Signal:
    def __init__(self, given: PlantValue | None) -> None:
        self.given, self._latest = given, (math.nan, -math.inf)

    def value(self) -> float | None:
        """None if the plant has none, or has gone quiet."""
        value, time_s = self._latest
        fresh = self.given and time.monotonic() - time_s < self.given.stale_s
        return value if fresh else None

    def hear(self, value: Any) -> None:
        assert self.given
        if not math.isfinite(number := float(value)):
            raise ValueError("it is not a finite number")
        self._latest = max(number, 0) * self.given.factor, time.monotonic()

    def hear_text(self, payload: bytes) -> None:
        """A bare number, or JSON with it under `key`."""
        assert self.given
        value = json.loads(payload)
        self.hear(value[self.given.key] if self.given.key else value)

    async def poll(self, name: str, stop: threading.Event) -> None:
        assert self.given
        values, failing = _registers if self.given.modbus else _nodes, False
        while not stop.is_set():
            try:
                async for value in values(self.given):
                    self.hear(value)
                    failing = False
                    await asyncio.sleep(POLL_S)
            except Exception as error:  # whatever a PLC does, the camera's own figures stand in
                if not failing:
                    log.warning("%s cannot be read: %s", name, error or type(error).__name__)
                failing = True
            await asyncio.sleep(1)


async def _registers(given: PlantValue) -> AsyncIterator[Any]:
    from pymodbus.client import AsyncModbusTcpClient

    options: dict[str, Any] = {"timeout": TIMEOUT_S, "retries": 0, "reconnect_delay": 0}
    async with AsyncModbusTcpClient(str(given.modbus), port=given.port, **options) as client:
        kind = client.DATATYPE[given.type.upper()]
        read = (
            client.read_input_registers if given.holding is None else client.read_holding_registers
        )
        while True:
            address, count = given.holding or given.input or 0, 1 if "16" in given.type else 2
            if (reply := await read(address, count=count, device_id=given.unit)).isError():
                raise ValueError(f"the PLC refused: {reply}")
            order: Any = "little" if given.low_word_first else "big"
            yield client.convert_from_registers(reply.registers, kind, order)


async def _nodes(given: PlantValue) -> AsyncIterator[Any]:
    from asyncua import Client

    async with Client(expanded(str(given.opcua), in_url=True), timeout=TIMEOUT_S) as client:
        while True:
            yield await client.get_node(str(given.node)).read_value()  # which refuses a bad status
