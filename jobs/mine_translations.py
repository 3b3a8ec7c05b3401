"""spark-submit jobs/mine_translations.py SNIPPETS... --out DIR --language zh|ja, with the options of `byomei mine`."""

import sys

from byomei.cli import main

if __name__ == "__main__":
    sys.exit(main(["mine", *sys.argv[1:]]))
