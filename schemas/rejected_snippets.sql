CREATE TABLE rejected_snippets (
  source STRING COMMENT 'File and line, or table',
  url STRING COMMENT 'As far as it could be read',
  reason STRING COMMENT 'Why the row was set aside',
  language STRING COMMENT 'The language of the run that read it'
) USING delta COMMENT 'A row per snippet that the latest mining run of its language could not use';
