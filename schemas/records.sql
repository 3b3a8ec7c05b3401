-- Each --keep-column adds a STRING column of its own name.
-- A rejected resend sets only outcome, reason, source and run_id: the rest still describes the stored codes.
CREATE TABLE records (
  record_id STRING COMMENT 'The id of the record. Null for a rejected row that has none',
  text_hash STRING COMMENT 'SHA-256 of the text in UTF-8, in hexadecimal',
  outcome STRING COMMENT 'coded or rejected',
  reason STRING COMMENT 'Why the record was rejected',
  source STRING COMMENT 'File and line of a rejected row',
  updated STRING COMMENT 'Value of --updated-column in the stored version',
  kept_hash STRING COMMENT 'Hash of the names and values of the kept columns',
  model_id STRING COMMENT 'Model that coded the record. Null if it has never been coded',
  coder_fingerprint STRING COMMENT 'Hash of the model, catalogue, synonyms, cues, rules and threshold that coded it',
  run_id STRING COMMENT 'Run that last changed this row'
) USING delta COMMENT 'A row per record seen';
