# yaml-language-server: $schema=schema.json
# Daily sales with prices, promotions, holidays and stock-outs, adding up by store and by item.
input:
  path: data/retail.csv   # its last rows have no sales, only the planned prices and promotions
  id: [store, item]
  time: date
  value: sales
  frequency: D
  exclude: out_of_stock
horizon: 28
origin: latest
totals: [7, 28]           # for safety stock
model:
  regressors: [price, promotion]
  holidays: US
hierarchy: [[store], [item]]
output:
  path: out/retail
