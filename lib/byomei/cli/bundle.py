"""Gather Delta's jars and the starter catalogue for a machine with no internet.

Example: byomei bundle byomei-offline

Copy the folder over, and set BYOMEI_CACHE to it there.
"""

import argparse
import shutil
from pathlib import Path

from byomei.errors import ByomeiError
from byomei.files.cache import cache_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="folder to fill")


def run(arguments: argparse.Namespace) -> None:
    from byomei.catalogue.starter import starter_wheel
    from byomei.spark.jars import delta_jars

    bundle = arguments.folder.resolve()
    for file in [starter_wheel(), *delta_jars()]:
        copy = bundle / file.relative_to(cache_folder())
        try:
            copy.parent.mkdir(parents=True, exist_ok=True)
            if copy != file.resolve():
                shutil.copyfile(file, copy)
        except OSError as error:
            raise ByomeiError(f"cannot write to {bundle}: {error.strerror}") from None
    print(f"Copy {bundle} to the offline machine, and set BYOMEI_CACHE to it there.")
    print("It holds the starter catalogue, which is under MEDIS-DC's terms: keep it within your organisation.")
