# yaml-language-server: $schema=schema.json
# Millions of series on one machine. Point input.path at a Parquet file, glob or folder of any size.
input:
  path: data/demo.csv
  id: series
  time: month
  value: value
  frequency: MS
horizon: 12
model:
  method: best          # one model a series: several times faster than the average, and a little less accurate
execution:
  workers: auto
  runner: threads       # for a cluster: dask, with `scheduler: tcp://host:8786`
  deadline: 3h
output:
  path: out/large
  keep: 3
  tables: [models, fitted]
