"""Disease masters, synonyms and ICD codes."""
