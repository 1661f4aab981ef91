import logging
import sys
import warnings
from importlib import import_module
from pathlib import Path

from dejacheck.errors import ModelError

warnings.simplefilter("ignore")
logging.disable(logging.WARNING)
_, kind, name, folder = sys.argv
try:
    import_module(f"dejacheck.models.export.{kind}").export(name, Path(folder))
except (ModelError, OSError) as error:
    print(error)
    sys.exit(1)
