-- Each --keep-column adds a STRING column of its own name.
CREATE TABLE codes (
  record_id STRING COMMENT 'The id of the record, as text: 000123 stays 000123',
  icd10 STRING COMMENT 'ICD-10 code, undotted',
  icd10_secondary STRING COMMENT 'Second ICD-10 code of the name, where the catalogue gives one',
  name STRING COMMENT 'Disease name in the catalogue',
  claims_code STRING COMMENT 'Claims code of the name, where the catalogue gives one',
  modifier_codes ARRAY<STRING> COMMENT 'Codes from the modifier master, such as for left or right',
  needs_modifier BOOLEAN COMMENT 'Whether the name may not be used on a claim without a modifier',
  status STRING COMMENT 'present or suspected',
  probability DOUBLE COMMENT 'Probability that the record should get this code',
  is_principal BOOLEAN COMMENT 'Whether this is the principal diagnosis of the record',
  evidence ARRAY<STRUCT<begin: INT, end: INT, text: STRING>> COMMENT 'Spans that support the code: code points, end exclusive',
  model_id STRING COMMENT 'Model that gave the code',
  run_id STRING COMMENT 'Run that coded the record'
) USING delta COMMENT 'A row per record and code that the patient should get';
