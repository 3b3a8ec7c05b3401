"""Mining translations of English terms from stored snippets. Plain Python: `byomei.spark.mining` distributes it."""
