"""spark-submit jobs/train_model.py INPUT... --labels FILE --out MODEL_DIR, with the options of `byomei train`."""

import sys

from byomei.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
