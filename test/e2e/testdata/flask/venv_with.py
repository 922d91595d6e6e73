"""venv_with.py DIR PACKAGE: makes a virtual environment with this interpreter's copy of one package, or of none."""

import importlib.util
import pathlib
import shutil
import sys
import venv

directory, package = sys.argv[1:]
venv.create(directory, symlinks=True)
if package:
    (site,) = pathlib.Path(directory).glob("lib/*/site-packages")
    shutil.copytree(importlib.util.find_spec(package).submodule_search_locations[0], site / package)
