"""What a site file may say. docs/site.md describes each key."""

import ipaddress
import re
from collections.abc import Callable
from dataclasses import fields
from datetime import time
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    model_validator,
)

from fragvision.errors import InputError
from fragvision.live.secrets import check_password, check_url
from fragvision.settings import (
    FINES_MM,
    OVERSIZE_MM,
    STORE,
    VIDEO_MODEL,
    Backend,
    Precision,
    Processor,
    Scene,
    Stage,
)
from fragvision.sizing.sieves import read_envelope
from fragvision.sizing.site import read_calibration
from fragvision.store.calendar import SHIFTS
from fragvision.survey.areas import parse_area
from fragvision.survey.scaling import Scaling

LOOPBACK = "127.0.0.1"
SCHEMES = "rtsp", "rtsps", "http", "https", "rtmp", "srt", "udp", "tcp"


def _beside(path: str | Path, info: ValidationInfo) -> Path:
    """Paths are from the site file's folder."""
    return Path((info.context or {}).get("folder", ""), Path(path).expanduser())


def _existing(path: Path, info: ValidationInfo) -> Path:
    if not (path := _beside(path, info)).exists():
        raise InputError(f"there is no {path}")
    return path


def _reading(read: Callable[[Path], Any]) -> Callable[[Any, ValidationInfo], Any]:
    return lambda name, info: read(_existing(Path(str(name)), info))


def _source(text: str, info: ValidationInfo) -> str:
    if "://" in text:
        if text.partition(":")[0].lower() not in SCHEMES:
            raise InputError(f"an address starts with one of {', '.join(SCHEMES)}")
        return check_url(text[:5].lower() + text[5:])
    if text.startswith("/dev/"):
        return text
    if not (path := _beside(text, info)).exists():  # not named: it may be an address, mistyped
        raise InputError("neither an address such as rtsp://host/path, nor a file or folder")
    return str(path.absolute())


def _area(given: Any, info: ValidationInfo) -> Any:
    return parse_area(str(given), _beside("", info))


def _areas(given: Any) -> Any:
    """One area may stand without a list around it."""
    first = given[0] if isinstance(given, list) and given else given
    corners = isinstance(first, list) and not any(isinstance(x, list) for x in first)
    alone = (
        isinstance(given, str) or isinstance(first, int | float) or (corners and len(first) == 2)
    )
    return [given] if alone else given


def _name(text: str) -> str:
    if not re.fullmatch(r"[\w][\w.-]{0,63}", text):
        raise InputError("a name has up to 64 of A to Z, a to z, digits, dots, - and _")
    return text


def _timezone(name: str) -> str:
    if name not in available_timezones():
        raise InputError(f"{name!r} is not a time zone such as Australia/Perth")
    return name


def _clock(given: Any) -> Any:
    return given.zfill(5) if isinstance(given, str) else given


def _rising(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] >= pair[1]:
        raise InputError("give the lower limit first")
    return pair


Word = BeforeValidator(lambda text: re.sub(r"[\s_]+", "-", str(text).strip().lower()))
Points = Annotated[str, BeforeValidator(str)]
Areas = Annotated[list[Annotated[Any, BeforeValidator(_area)]], BeforeValidator(_areas)]
File = Annotated[Path, AfterValidator(_existing)]
Password = Annotated[str, AfterValidator(check_password)]
Port = Annotated[int, Field(ge=1, le=65535)]


class Table(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, hide_input_in_errors=True
    )


class PlantValue(Table):
    """A number that the plant has."""

    mqtt: str | None = None  # a topic
    key: str | None = None
    modbus: str | None = None  # a host
    port: Port = 502
    unit: Annotated[int, Field(ge=0, le=255)] = 1
    holding: Annotated[int, Field(ge=0, le=65535)] | None = None
    input: Annotated[int, Field(ge=0, le=65535)] | None = None
    type: Annotated[Literal["uint16", "int16", "uint32", "int32", "float32"], Word] = "float32"
    low_word_first: bool = False
    opcua: Annotated[str, AfterValidator(check_url)] | None = None
    node: str | None = None
    factor: PositiveFloat = 1.0
    stale_s: PositiveFloat = 5.0

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if [bool(self.mqtt), bool(self.modbus), bool(self.opcua)].count(True) != 1:
            raise InputError("give one of mqtt, modbus and opcua")
        if self.modbus and (self.holding is None) == (self.input is None):
            raise InputError("give the register's address as either holding or input")
        if self.opcua and not self.node:
            raise InputError('give the node, such as "ns=2;s=Belt.Speed"')
        return self


class AlarmLimits(Table):
    oversize: bool = True
    p80_mm: Annotated[tuple[NonNegativeFloat, PositiveFloat], AfterValidator(_rising)] | None = None
    spec: Annotated[Any, BeforeValidator(_reading(read_envelope))] = ()
    delay_s: NonNegativeFloat = 10.0
    hold_off_s: NonNegativeFloat = 60.0


class Camera(Table):
    name: Annotated[str, AfterValidator(_name)]
    source: Annotated[str, AfterValidator(_source)]
    options: dict[str, Points] = Field(default_factory=dict)
    scene: Annotated[Scene, Word]
    stage: Annotated[Stage, Word] | None = None
    mm_per_px: PositiveFloat | None = None
    ball_mm: PositiveFloat | None = None
    line: Points | None = None
    plane: Points | None = None
    distance_m: PositiveFloat | None = None
    focal_35mm: PositiveFloat | None = None
    tilt_deg: float | None = None
    resolution: tuple[PositiveInt, PositiveInt] | None = None
    region: Areas = Field(default_factory=list)
    exclude: Areas = Field(default_factory=list)
    fines: bool = True
    calibration: Annotated[Any, BeforeValidator(_reading(read_calibration))] = None
    fines_mm: PositiveFloat = FINES_MM
    oversize_mm: PositiveFloat = OVERSIZE_MM
    rolling_s: PositiveFloat = 60.0
    look_s: Annotated[float, Field(ge=0.05)] = 1.0
    lost_s: PositiveFloat | None = None
    frozen_s: PositiveFloat = 3.5
    alarms: AlarmLimits = AlarmLimits()
    belt_speed: PlantValue | None = None
    tonnage: PlantValue | None = None

    @property
    def scaling(self) -> Scaling:
        return Scaling(**{key.name: getattr(self, key.name) for key in fields(Scaling)})

    @model_validator(mode="after")
    def _scaled(self) -> Self:
        if not self.scaling.given:
            raise InputError("no scale: give mm_per_px, line, plane, or distance_m and focal_35mm")
        if self.distance_m and not self.focal_35mm:
            raise InputError("distance_m needs focal_35mm")
        if self.scene is Scene.BELT and self.ball_mm:
            raise InputError("balls cannot scale a moving belt; give a line, plane or mm_per_px")
        if self.scene is Scene.PILE and (self.belt_speed or self.tonnage):
            raise InputError('belt_speed and tonnage need scene = "belt"')
        return self


class Storage(Table):
    path: Annotated[Path, AfterValidator(_beside)] = Field(STORE, validate_default=True)
    reading_s: Annotated[float, Field(ge=1, le=3600)] = 60.0
    keep_days: PositiveFloat = 400.0
    max_mb: Annotated[float, Field(ge=1)] = 4000.0


class Mqtt(Table):
    host: str = LOOPBACK
    port: Port | None = None
    topic: Annotated[str, Field(pattern=r"^[^+#]*[^+#/]$")] = "fragvision"
    username: str | None = None
    password: Password | None = None
    tls: bool | None = None
    ca_file: File | None = None
    certificate: File | None = None
    private_key: File | None = None

    @property
    def encrypted(self) -> bool:
        """Unless told otherwise, whatever leaves this computer is."""
        usual = bool(self.ca_file or self.certificate) or not is_loopback(self.host)
        return usual if self.tls is None else self.tls

    @model_validator(mode="after")
    def _named(self) -> Self:
        if self.password and not self.username:
            raise InputError("a password needs a username")
        return self


class Modbus(Table):
    host: str = LOOPBACK
    port: Port = 5020


class OpcUa(Table):
    host: str = LOOPBACK
    port: Port = 4840
    certificate: File | None = None
    private_key: File | None = None
    username: str | None = None
    password: Password | None = None

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if bool(self.certificate) != bool(self.private_key):
            raise InputError("give both certificate and private_key")
        if bool(self.username) != bool(self.password):
            raise InputError("give both username and password")
        if self.password and not self.certificate:
            raise InputError("a password needs a certificate, or it would be sent in the clear")
        return self


class Http(Table):
    host: str = LOOPBACK
    port: Port = 9464


class Site(Table):
    model: str = VIDEO_MODEL
    backend: Annotated[Backend, Word] = Backend.AUTO
    device: Annotated[Processor, Word] = Processor.AUTO
    precision: Annotated[Precision, Word] = Precision.AUTO
    timezone: Annotated[str, AfterValidator(_timezone)] | None = None
    shifts: Annotated[list[Annotated[time, BeforeValidator(_clock)]], Field(min_length=1)] = Field(
        default_factory=lambda: list(map(time.fromisoformat, SHIFTS))
    )
    store: Storage = Field({}, validate_default=True)  # type: ignore[assignment]
    camera: Annotated[list[Camera], Field(min_length=1, max_length=64)]
    mqtt: Mqtt | None = None
    modbus: Modbus | None = None
    opcua: OpcUa | None = None
    http: Http | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names = [camera.name.casefold() for camera in self.camera]
        for n, camera in enumerate(self.camera):
            if names[n] in names[:n]:
                raise InputError(f"camera[{n + 1}].name: another camera is named {camera.name}")
            if not self.mqtt and any(v and v.mqtt for v in (camera.belt_speed, camera.tonnage)):
                raise InputError(f"camera[{n + 1}]: a value from a topic needs an [mqtt] table")
        return self


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
