# The US economy from the FRED API. Needs a free key in FRED_API_KEY.
# Check FRED's terms before you store or train on its data: https://fred.stlouisfed.org/legal/
source:
  kind: fred
  start: 1971-03   # The first whole month that all of these series cover.
  vintages: false  # true: backtest on the data as first published. The fetch takes longer.
series:
  CPILFESL: {transform: yoy_log}   # Core consumer prices
  INDPRO: {transform: yoy_log}     # Industrial production
  PAYEMS: {transform: yoy_log}     # Payroll employment
  PPICMM: {transform: yoy_log}     # Producer prices of metals
  CREDIT_SPREAD: {spread: [BAA, GS10], transform: yoy_diff, title: Baa-Treasury credit spread}
  NASDAQCOM: {transform: yoy_log}  # Equities, as the mean of each month's days
  WTISPLC: {transform: yoy_log}    # Crude oil
  EXSZUS: {transform: yoy_log}     # Swiss francs per dollar
  UNRATE: {transform: yoy_diff}    # Unemployment
  GS10: {transform: yoy_diff}      # 10-year Treasury yield
  TERM_SPREAD: {spread: [GS10, TB3MS], transform: yoy_diff, title: Treasury term spread}
recession:
  yield_curve: TERM_SPREAD
