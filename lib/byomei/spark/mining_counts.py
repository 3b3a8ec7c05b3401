"""The mining job's counts over the whole corpus, by aggregation and equality joins."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from byomei.mining.alignment import MAX_LINKS, MIN_STRENGTH, Links, link_strength, link_table
from byomei.spark.mining_steps import list_page_strings

_SALTS = 16


def learn_links(pieces: DataFrame) -> Links:
    """The driver gets MAX_LINKS rows at most, whatever the size of the corpus."""
    english = pieces.select(F.explode("english").alias("english"), "native")
    english_terms = english.groupBy("english").agg(F.count("*").alias("english_terms"))
    native_terms = (
        pieces.select(F.explode("native").alias("native")).groupBy("native").agg(F.count("*").alias("native_terms"))
    )
    together = english.withColumn("native", F.explode("native")).groupBy("english", "native").count()
    strength = link_strength(F.col("count"), F.col("english_terms"), F.col("native_terms"))
    links = (
        together.where(F.col("count") > 1)
        .join(english_terms, "english", "inner")
        .join(native_terms, "native", "inner")
        .select("english", "native", strength.alias("strength"))
        .where(F.col("strength") >= MIN_STRENGTH)
        .orderBy(F.desc("strength"), "english", "native")
        .limit(MAX_LINKS)
        .toArrow()
    )
    return link_table(zip(*(column.to_pylist() for column in links.columns), strict=True))


def with_page_counts(candidates: DataFrame, sightings: DataFrame, snippets: DataFrame, language: str) -> DataFrame:
    """Fills `highest_frequency`, and adds `pages`: the fields of `PageCounts`."""
    page = F.substring_index("url", "#", 1).alias("page")
    highest = candidates.groupBy("candidate_key").agg(F.max("frequency").alias("highest_frequency"))
    term_pages = sightings.select(F.col("key").alias("term_key"), page).distinct()
    candidate_pages = list_page_strings(snippets, language).join(highest, "candidate_key", "left_semi").distinct()
    # The salt spreads the pages of a very common term over several tasks.
    pairs = candidates.select(
        "term_key", "candidate_key", F.explode(F.sequence(F.lit(0), F.lit(_SALTS - 1))).alias("salt")
    )
    shared_pages = (
        term_pages.withColumn("salt", F.pmod(F.hash("page"), _SALTS))
        .join(pairs, ["term_key", "salt"], "inner")
        .join(candidate_pages, ["candidate_key", "page"], "left_semi")
    )
    counted = candidates.drop("highest_frequency").join(highest, "candidate_key", "inner")
    for name, pages, keys in (
        ("term", term_pages, ["term_key"]),
        ("candidate", candidate_pages, ["candidate_key"]),
        ("both", shared_pages, ["term_key", "candidate_key"]),
    ):
        counted = counted.join(pages.groupBy(*keys).agg(F.count("*").alias(f"{name}_pages")), keys, "inner")
    counts = [F.col(f"{name}_pages").alias(name) for name in ("term", "candidate", "both")]
    return counted.withColumn(
        "pages", F.struct(*counts, F.lit(snippets.select(page).distinct().count()).alias("corpus"))
    )
