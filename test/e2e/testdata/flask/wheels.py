"""wheels.py DIR VERSION: makes wheels of this interpreter's Flask, labelled VERSION, and of what it needs."""

import importlib.util
import pathlib
import sys
import zipfile

directory, version = sys.argv[1:]
needs = list(filter(importlib.util.find_spec, ["werkzeug", "jinja2", "markupsafe", "itsdangerous", "click", "blinker"]))
for name in ["flask", *needs]:
    package = pathlib.Path(importlib.util.find_spec(name).origin).parent
    requires = "".join(f"Requires-Dist: {need}\n" for need in needs if name == "flask")
    with zipfile.ZipFile(f"{directory}/{name}-{version}-py3-none-any.whl", "w") as wheel:
        for file in package.rglob("*.py"):
            wheel.writestr(str(file.relative_to(package.parent)), file.read_bytes())
        info = f"{name}-{version}.dist-info"
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
