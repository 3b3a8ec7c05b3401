CREATE TABLE mentions (
  record_id STRING COMMENT 'The id of the record',
  begin INT COMMENT 'Offset of the first character in the text of the record, in code points',
  end INT COMMENT 'Offset just past the last character',
  text STRING COMMENT 'The mention as it is written',
  icd10 STRING COMMENT 'ICD-10 code of the mention, undotted',
  name STRING COMMENT 'Disease name in the catalogue',
  status STRING COMMENT 'present, suspected, negated, family, history or hypothetical',
  section STRING COMMENT 'Section of the record that holds the mention',
  cue STRING COMMENT 'Words that gave the mention its status',
  left_out STRING COMMENT 'Why its code is not in codes: status, replaced, symptom or unlikely. Null if it is there',
  run_id STRING COMMENT 'Run that coded the record'
) USING delta COMMENT 'A row per disease mention, whatever its status';
