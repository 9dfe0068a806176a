# yaml-language-server: $schema=schema.json
# An unattended night: `arimaflow serve configs/nightly.yaml`.
input:
  path: data/retail.csv
  id: [store, item]
  time: date
  value: sales
  frequency: D
horizon: 14
origin: latest
incremental:
  refit_every: 7        # on other nights, a series keeps its coefficients
gate:
  max_overdue: null     # only because the sample data never advances; remove this for your own
  max_total_change: 0.3
schedule:
  cron: "0 2 * * *"
  timezone: Europe/Berlin
execution:
  deadline: "06:00"
output:
  path: out/nightly
  keep: 30
  # webhook: ${ALERT_WEBHOOK}
