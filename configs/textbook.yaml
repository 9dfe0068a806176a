# yaml-language-server: $schema=schema.json
# The classical procedure: difference until the ADF test rejects, then read p off the PACF and q off the ACF.
input:
  path: data/demo.csv
  id: series
  time: month
  value: value
horizon: 12
model:
  method: textbook
output:
  path: out/textbook
