# yaml-language-server: $schema=schema.json
# Hourly load, two days ahead, with a daily and a weekly season and the temperature.
input:
  path: data/hourly.csv   # its last rows have no load, only the weather forecast
  id: zone
  time: time
  value: load
  frequency: h
horizon: 48
origin: latest
model:
  season: [24, 168]
  regressors: [temperature]
output:
  path: out/hourly
