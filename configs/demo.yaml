# yaml-language-server: $schema=schema.json
# Real monthly series, a year ahead. `arimaflow sample configs` writes the data.
input:
  path: data/demo.csv
  id: series
  time: month
  value: value
horizon: 12
output:
  path: out/demo
