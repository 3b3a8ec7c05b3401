"""The folder for what is fetched once: the starter catalogue and Delta's jars."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """The folder may not exist yet. $BYOMEI_CACHE overrides it, such as with an offline bundle."""
    return Path(os.environ.get("BYOMEI_CACHE") or platformdirs.user_cache_path("byomei")).expanduser().absolute()
