CREATE TABLE forgotten (
  column_name STRING COMMENT 'record_id, or the kept column whose value was forgotten',
  salt STRING COMMENT 'Random text, the same for every row of this table',
  salted_hash STRING COMMENT 'SHA-256 of the salt followed by the value, in hexadecimal'
) USING delta COMMENT 'A row per forgotten value, so that a later export cannot bring its records back';
