# The US economy from the FRED API. Needs a free key in FRED_API_KEY.
# Check FRED's terms before you store or train on its data: https://fred.stlouisfed.org/legal/
# A `column` is the daily series behind FRED's monthly one, so the running month's days count too.
source:
  kind: fred
  start: 1971-03   # Shares' first whole month. Oil and Baa yields start in 1986, petrol in 1990.
  vintages: false  # true: backtest on the data as first published. The fetch takes much longer.
series:
  GDPC1: {transform: log_diff_annualised}             # Real GDP, on the quarter before
  CPIAUCSL: {transform: yoy_log}                      # Consumer prices
  CPILFESL: {transform: yoy_log}                      # Core consumer prices
  UNRATE: {transform: yoy_diff}                       # Unemployment
  PAYEMS: {transform: yoy_log}                        # Payroll employment
  INDPRO: {transform: yoy_log}                        # Industrial production
  FEDFUNDS: {column: DFF, transform: yoy_diff}        # Federal funds rate
  TB3MS: {column: DTB3, transform: yoy_diff}          # 3-month Treasury bill
  GS10: {column: DGS10, transform: yoy_diff}          # 10-year Treasury yield
  BAA: {column: DBAA, transform: yoy_diff}            # Baa corporate bond yield
  TERM_SPREAD: {spread: [DGS10, DTB3], transform: yoy_diff, title: Treasury term spread}
  CREDIT_SPREAD: {spread: [DBAA, DGS10], transform: yoy_diff, title: Baa-Treasury credit spread}
  NASDAQCOM: {transform: yoy_log}                     # Shares, daily
  WTISPLC: {column: DCOILWTICO, transform: yoy_log}   # Crude oil
  PPICMM: {transform: yoy_log}                        # Producer prices of metals
  EXSZUS: {column: DEXSZUS, transform: yoy_log}       # Swiss francs per dollar
  GASREGW: {transform: yoy_log, predictor: true}      # Petrol, weekly: early news of consumer prices
  ICSA: {transform: yoy_log, predictor: true}         # Jobless claims, weekly: early news of jobs
recession:
  yield_curve: TERM_SPREAD
