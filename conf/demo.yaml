# Real US data from 1986 to 2018 that need no key and no network.
source: {kind: sample}
series:
  CORE_CPI: {transform: yoy_log}
  OIL: {transform: yoy_log}
  EQUITY: {transform: yoy_log}
  AAA: {transform: yoy_diff}
  BAA: {transform: yoy_diff}
  CREDIT_SPREAD: {spread: [BAA, AAA], transform: yoy_diff, title: Baa-Aaa credit spread}
  BILL: {transform: yoy_diff}
recession:
  yield_curve: [AAA, BILL]  # The sample has no long Treasury yield, so Aaa bonds stand in.
