import re

import pytest

from fragvision import InputError
from fragvision.live.site_file import read_site

CAMERA = '[[camera]]\nname = "a"\nsource = "rtsp://127.0.0.1/a"\nscene = "belt"\nmm_per_px = 2\n'


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "site.toml").write_text(text, encoding)
        return read_site(tmp_path / "site.toml")

    return read


def test_init_writes_a_valid_file_and_never_replaces_one(command, tmp_path):
    assert command("init").returncode == 0
    assert command("watch", "site.toml", "--check").returncode == 0
    assert "File exists" in command("init").stderr
    assert not (tmp_path / "site.db").exists()


def test_every_commented_key_of_that_file_is_real(command, read, tmp_path, monkeypatch):
    command("init")
    monkeypatch.setenv("MQTT_PASSWORD", "x")
    (tmp_path / "limits.csv").write_text("size_mm,min_pct,max_pct\n63,0,15\n")
    lines = (tmp_path / "site.toml").read_text()
    site = read(re.sub(r"(?m)^# (?!source|line|plane|calibration)(?=\[|\w+ = )", "", lines))
    assert site.mqtt.encrypted
    assert (site.camera[0].belt_speed.holding, len(site.camera[0].alarms.spec)) == (100, 1)
    assert site.store.path == tmp_path / "site.db"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (CAMERA + "mm_per_pix = 1", "camera[1].mm_per_pix: no such key; did you mean mm_per_px?"),
        (CAMERA + CAMERA.replace("= 2", "= -2"), "camera[2].mm_per_px: must be greater than 0"),
        (CAMERA + CAMERA, "camera[2].name: another camera"),
        (CAMERA.replace("mm_per_px = 2", ""), "camera[1]: no scale"),
        (CAMERA.replace("scene", "#"), "camera[1].scene: is missing"),
        (CAMERA + "line = '1,2,3'", "give one scale"),
        (CAMERA + "region = '1,2 3,4'", "camera[1].region[1]: "),
        (CAMERA + "calibration = 'none.json'", "camera[1].calibration: there is no"),
        (CAMERA + "[camera.alarms]\np80_mm = [9, 1]", "camera[1].alarms.p80_mm: give the lower"),
        (CAMERA + "[camera.alarms]\nholdoff = 1", "did you mean hold_off_s?"),
        (CAMERA + "[camera.tonnage]\nmqtt = 'a'", "needs an [mqtt] table"),
        (CAMERA + "[modbus]\nport = 70000", "modbus.port: must be less"),
        (CAMERA + "[mqtt]\nusername = 'a'\npassword = '${UNSET}'", "environment has no UNSET"),
        ("timezone = 'Perth'\n" + CAMERA, "timezone: 'Perth' is not"),
        ("shifts = ['6am']\n" + CAMERA, "shifts[1]: "),
        (CAMERA + 'calibration = "C:\\Users"', "line 6"),
        ("", "camera: is missing"),
    ],
)
def test_a_mistake_is_named_by_its_key(read, text, named):
    with pytest.raises(InputError, match=re.escape(named)):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        CAMERA.replace("rtsp://", "rtsp://me:hunter2@"),
        CAMERA.replace("rtsp://", "rtsp:/me:hunter2@"),
        CAMERA.replace("/a", "/a?user=me&password=hunter2"),
        CAMERA + "password = 'hunter2'",
        CAMERA + "[mqtt]\nusername = 'me'\npassword = 'hunter2'",
        CAMERA + "[mqtt]\nusername = 'me'\npassword = hunter2",
    ],
)
def test_a_written_password_is_refused_and_not_repeated(read, text):
    with pytest.raises(InputError) as error:
        read(text)
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_people_type_it(read, encoding):
    clean = read(f"shifts = ['06:00']\n{CAMERA}stage = 'run-of-mine'\nregion = '0,0 9,0 9,9'")
    typed = CAMERA.replace("[[camera]]", "[camera]").replace('"belt"', '"Belt"')
    typed += "stage = 'Run of mine'  # Förderband\nregion = [[0, 0], [9, 0], [9, 9]]"
    assert read(f"shifts = ['6:00']\n{typed}".replace("\n", "\r\n"), encoding) == clean
