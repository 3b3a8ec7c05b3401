"""spark-submit jobs/code_records.py INPUT... --out DIR, with the options of `byomei code`."""

import sys

from byomei.cli import main

if __name__ == "__main__":
    sys.exit(main(["code", *sys.argv[1:]]))
