"""Builds the package for pip (PEP 517), with libxsched inside. It needs no other Python package."""
import base64
import hashlib
import io
import re
import subprocess
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD_LIBRARY = ROOT / "scripts/build-library"

VERSION, = re.findall(r"^VERSION := (\S+)$", (ROOT / "Makefile").read_text("utf-8"), re.MULTILINE)
NAME = f"xsched-{VERSION}"
METADATA = f"""\
Metadata-Version: 2.1
Name: xsched
Version: {VERSION}
Summary: Schedules the exchange phases of Graphcore IPU programs
Requires-Python: >=3.10
""".encode()

# The library is loaded through ctypes, so one wheel serves every Python of this platform.
TAG = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
WHEEL = f"Wheel-Version: 1.0\nGenerator: xsched\nRoot-Is-Purelib: false\nTag: {TAG}\n".encode()


def build_library() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([BUILD_LIBRARY, "libxsched.so", folder], check=True)
        return Path(folder, "libxsched.so").read_bytes()


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
    return f"{name},sha256={digest.decode()},{len(content)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: object = None) -> str:
    package = [*sorted(HERE.glob("xsched/*.py")), HERE / "xsched/py.typed"]
    files = {f"xsched/{path.name}": path.read_bytes() for path in package}
    files["xsched/libxsched.so"] = build_library()
    files[f"{NAME}.dist-info/METADATA"] = METADATA
    files[f"{NAME}.dist-info/WHEEL"] = WHEEL
    record = f"{NAME}.dist-info/RECORD"
    files[record] = ("".join(map(record_line, files, files.values())) + f"{record},,\n").encode()

    name = f"{NAME}-{TAG}.whl"
    with zipfile.ZipFile(Path(wheel_directory, name), "w") as wheel:
        for member, content in files.items():
            wheel.writestr(zipfile.ZipInfo(member), content, zipfile.ZIP_DEFLATED)
    return name


def prepare_metadata_for_build_wheel(metadata_directory: str,
                                     config_settings: object = None) -> str:
    """Without this, pip may build the library once more, only to read the version."""
    folder = Path(metadata_directory, f"{NAME}.dist-info")
    folder.mkdir()
    (folder / "METADATA").write_bytes(METADATA)
    return folder.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name = f"{NAME}.tar.gz"
    sources = subprocess.check_output([BUILD_LIBRARY, "sources"], text=True).split()
    with tarfile.open(Path(sdist_directory, name), "w:gz") as archive:
        for source in ["pyproject.toml", "client/python", *sources]:
            archive.add(ROOT / source, f"{NAME}/{source}",
                        filter=lambda member: None if "__pycache__" in member.name else member)
        info = tarfile.TarInfo(f"{NAME}/PKG-INFO")
        info.size = len(METADATA)
        archive.addfile(info, io.BytesIO(METADATA))
    return name
