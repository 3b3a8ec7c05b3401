"""How `byomei mine` scales, as ratios of whole processes' wall times.

    python benchmarks/mining_speed.py [--snippets 1000000] [--only baseline growth terms]

The snippets are those of ../shared/data/snippets/zh.jsonl.gz, copied under new urls with a different opening each.
All are distinct, but they hold that file's 16,000 or so glossed terms, however many there are.
"""

import argparse
import gzip
import json
import random
import subprocess
import sys
import tempfile
import time
from itertools import islice, product
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "shared" / "data" / "snippets" / "zh.jsonl.gz"
FILES = 8
MINE = [sys.executable, str(Path(__file__).resolve().parents[1] / "jobs" / "mine_translations.py"), "--language", "zh"]


def segment_only(snippets, out):
    """The baseline: read with the same reader, segment into words with the same library, write Delta."""
    import pyarrow as pa

    from byomei.mining.inputs import SNIPPET_COLUMNS
    from byomei.spark.readers import list_inputs, read_rows
    from byomei.spark.session import start_session

    def segment(batches):
        import rjieba

        for batch in batches:
            texts = zip(batch["title"].to_pylist(), batch["summary"].to_pylist(), strict=True)
            words = [rjieba.cut(f"{title} {summary}") for title, summary in texts]
            yield pa.record_batch([batch["url"], pa.array(words, pa.list_(pa.string()))], ["url", "words"])

    spark = start_session()
    rows = read_rows(spark, list_inputs(spark, [snippets]), SNIPPET_COLUMNS).select("url", "title", "summary")
    rows.mapInArrow(segment, "url STRING, words ARRAY<STRING>").write.format("delta").save(out)


def write_snippets(folder, originals, count):
    folder.mkdir()
    chance = random.Random(0)
    for part in range(FILES):
        with (folder / f"{part}.jsonl").open("w", encoding="utf-8") as file:
            for number in range(part, count, FILES):
                snippet = originals[number % len(originals)]
                url = snippet["url"].replace("://", f"://copy{number // len(originals)}/")
                summary = f"{chance.choice(originals)['summary'][:8]}{number}。{snippet['summary']}"
                print(json.dumps({**snippet, "url": url, "summary": summary}, ensure_ascii=False), file=file)
    return str(folder)


def write_terms(path, originals, count):
    """Terms that the snippets hold, and after those run out, pairs of them."""
    from byomei.mining.cleaning import clean
    from byomei.mining.language import load_language
    from byomei.mining.sightings import sight

    found = {one.english for row in originals for one in sight("", clean(row["summary"]), load_language("zh"), None)}
    terms = random.Random(0).sample(sorted(found), len(found))
    terms += islice(map(" ".join, product(terms, terms)), count)
    path.write_text("\n".join(terms[:count]), encoding="utf-8")
    return str(path)


def compare(count, only, scratch):
    with gzip.open(SOURCE, "rt", encoding="utf-8") as file:
        originals = [json.loads(line) for line in file]

    def timed(name, *command):
        began = time.perf_counter()
        subprocess.run([*command, "--out", str(scratch / name)], check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - began
        print(f"{name}: {seconds:.0f} s", flush=True)
        return seconds

    snippets = write_snippets(scratch / "snippets", originals, count)
    mining = timed("mining", *MINE, snippets) if {"baseline", "growth"} & {*only} else None
    if "baseline" in only:
        baseline = timed("segmenting", sys.executable, __file__, "--segment-only", snippets)
        print(f"{count:,} snippets, mining over segmenting: {mining / baseline:.2f} (target: at most 3)")
    if "growth" in only:
        tenth = timed("a-tenth", *MINE, write_snippets(scratch / "fewer", originals, count // 10))
        print(f"ten times the snippets: {mining / tenth:.2f} (target: at most 11)")
    if "terms" in only:
        few, many = (
            timed(f"{size}-terms", *MINE, snippets, "--terms", write_terms(scratch / f"{size}.txt", originals, size))
            for size in (1000, 100_000)
        )
        print(f"100,000 terms over 1,000: {many / few:.2f} (target: at most 2)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--snippets", type=int, default=1_000_000)
    comparisons = ("baseline", "growth", "terms")
    parser.add_argument("--only", nargs="+", choices=comparisons, default=comparisons)
    parser.add_argument("--segment-only", help=argparse.SUPPRESS)
    parser.add_argument("--out", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.segment_only:
        segment_only(arguments.segment_only, arguments.out)
    else:
        with tempfile.TemporaryDirectory() as folder:
            compare(arguments.snippets, arguments.only, Path(folder))
