"""A read-only Modbus TCP server. docs/plant.md has its register map."""

import math
import struct
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from pymodbus.constants import ExcCodes
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from fragvision.live.site import Modbus
from fragvision.live.status import Alarm, Board, Status

MAP_VERSION = 1
BLOCK = 100  # registers for the service, and then for each camera
READS = 3, 4  # holding and input registers are the same ones
UNKNOWN = -1.0  # a NaN can fault a PLC


def _camera_block(status: Status, beat: int) -> bytes:
    alarms = sum(1 << bit for bit, alarm in enumerate(Alarm) if alarm in status.alarms)
    values = [UNKNOWN if math.isnan(value) else value for value in status.values.values()]
    counts = status.received % 2**32, status.dropped % 2**32
    return struct.pack(
        f">3H2x2I4x{len(values)}f", status.state.code, beat, alarms, *counts, *values
    )


def registers(board: Board) -> list[int]:
    statuses, beat = board.statuses(), int(time.monotonic()) % 2**16
    blocks = [struct.pack(">4H", beat, MAP_VERSION, len(statuses), board.working["store"])]
    blocks += [_camera_block(status, beat) for status in statuses]
    words = b"".join(block.ljust(2 * BLOCK, b"\0") for block in blocks)
    return list(struct.unpack(f">{len(words) // 2}H", words))


@asynccontextmanager
async def serve(given: Modbus, board: Board) -> AsyncIterator[None]:
    async def refresh(function: int, *request: Any) -> ExcCodes | None:
        """For each request, so that a state and its values are always of one moment."""
        if function not in READS:
            return ExcCodes.ILLEGAL_FUNCTION
        fresh = registers(board)
        request[3][: len(fresh)] = fresh
        return None

    data = SimData(0, values=registers(board), datatype=DataType.REGISTERS, readonly=True)
    device = SimDevice(0, data, action=refresh)  # 0 answers for any unit
    server = ModbusTcpServer(device, address=(given.host, given.port), max_silence=600)
    try:
        await server.serve_forever(background=True)
    except RuntimeError:
        raise OSError("the address is in use, or is not this computer's") from None
    try:
        yield
    finally:
        await server.shutdown()
