CREATE TABLE translations (
  english STRING COMMENT 'The term as listed or, without a list, as the snippets usually write it',
  translation STRING COMMENT 'Its translation, in its commonest written form',
  language STRING COMMENT 'zh or ja',
  probability DOUBLE COMMENT 'From the selector or the tree; null for lcs and length-cooccurrence, which give none',
  method STRING COMMENT 'aligned, tree, lcs or length-cooccurrence',
  frequency INT COMMENT 'Distinct passages, among those sampled, in which the two stand together',
  snippets ARRAY<STRUCT<url: STRING, text: STRING>> COMMENT 'Up to three supporting passages, cleaned'
) USING delta COMMENT 'A row per language and English term for which a translation was found';
