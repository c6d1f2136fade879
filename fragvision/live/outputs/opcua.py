"""A read-only OPC UA server, whose status codes say what each value is worth."""

import asyncio
import hmac
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import Any

from asyncua import Server, ua
from asyncua.crypto.permission_rules import User, UserRole

from fragvision.errors import InputError
from fragvision.live.secrets import expanded
from fragvision.live.site import OpcUa
from fragvision.live.status import ROLLING, VALUES, Alarm, Board, Status
from fragvision.settings import State

APPLICATION, NAMESPACE = "urn:fragvision:server", "urn:fragvision"
REFRESH_S = 0.1
CODES, TYPES, POLICIES = ua.StatusCodes, ua.VariantType, ua.SecurityPolicyType
QUALITY = {
    State.GOOD: CODES.Good,
    State.EMPTY: CODES.UncertainLastUsableValue,
    State.STOPPED: CODES.UncertainLastUsableValue,
    State.LOST: CODES.BadNoCommunication,
    State.UNSCALED: CODES.BadConfigurationError,
}  # and any other is a failure of the sensor


class Readers:
    """Nobody is an administrator, as the library's own `admin` would be."""

    def __init__(self, given: OpcUa) -> None:
        self._login = given.password and f"{given.username}\0{expanded(given.password)}".encode()

    def get_user(
        self, iserver: Any, username: Any = None, password: Any = None, certificate: Any = None
    ) -> User | None:
        known = not self._login or hmac.compare_digest(
            f"{username}\0{password}".encode(), self._login
        )
        return User(role=UserRole.User) if known else None


def _variables(status: Status) -> dict[str, tuple[Any, Any, int]]:
    """The value, type and status code of each."""
    variables = {
        "state": (str(status.state), TYPES.String, CODES.Good),
        "state_code": (status.state.code, TYPES.UInt16, CODES.Good),
        "dropped": (status.dropped, TYPES.UInt64, CODES.Good),
        **{f"alarm_{a}": (a in status.alarms, TYPES.Boolean, CODES.Good) for a in Alarm},
    }
    for name in VALUES:
        value, code = float(status.last[name]), CODES.Good
        if name in ROLLING:
            code = QUALITY.get(status.state, CODES.BadSensorFailure)
        if math.isnan(value) and not ua.StatusCode(code).is_bad():
            code = CODES.BadNoDataAvailable
        variables[name] = value, TYPES.Double, code
    return variables


async def _new_server(given: OpcUa) -> Server:
    server = Server(user_manager=Readers(given))
    await server.init()
    await server.set_application_uri(APPLICATION)
    server.set_server_name("fragvision")
    server.set_endpoint(f"opc.tcp://{given.host}:{given.port}/")
    server.set_identity_tokens(
        [ua.UserNameIdentityToken if given.password else ua.AnonymousIdentityToken]
    )
    server.set_security_policy([POLICIES.NoSecurity])
    if given.certificate and given.private_key:
        try:
            await server.load_certificate(given.certificate)
            await server.load_private_key(given.private_key)
        except (TypeError, ValueError):
            raise InputError("the certificate or key is not an open .pem or .der file") from None
        server.set_security_policy(
            [POLICIES.Basic256Sha256_SignAndEncrypt, POLICIES.Aes256Sha256RsaPss_SignAndEncrypt]
        )
    return server


@asynccontextmanager
async def serve(given: OpcUa, board: Board) -> AsyncIterator[None]:
    server = await _new_server(given)
    space = await server.register_namespace(NAMESPACE)
    for status in board.statuses():
        names = ua.NodeId(status.camera, space), ua.QualifiedName(status.camera, space)
        folder = await server.nodes.objects.add_object(*names)
        for name, (value, kind, _) in _variables(status).items():
            names = ua.NodeId(f"{status.camera}/{name}", space), ua.QualifiedName(name, space)
            await folder.add_variable(*names, value, kind)
    shown: dict[str, Status] = {}

    async def show() -> None:
        for status in board.statuses():
            if status is not shown.get(status.camera):
                shown[status.camera], then = status, datetime.fromtimestamp(status.time_s, UTC)
                for name, (value, kind, code) in _variables(status).items():
                    data = ua.DataValue(ua.Variant(value, kind), ua.StatusCode(code), then)
                    await server.write_attribute_value(
                        ua.NodeId(f"{status.camera}/{name}", space), data
                    )

    async def refresh() -> None:
        while True:
            await asyncio.sleep(REFRESH_S)
            await show()

    await show()
    async with server, asyncio.TaskGroup() as tasks:  # if the values stop, so does the server
        refreshing = tasks.create_task(refresh())
        yield
        refreshing.cancel()
