# Every series of FRED-MD (McCracken and Ng), with no key.
# {month} stands for the newest vintage there is. If the address has moved, or to use a copy or a folder
# of vintages, pass --set source.path=...
source:
  kind: fred-md
  path: https://www.stlouisfed.org/-/media/project/frbstl/stlouisfed/research/fred-md/monthly/{month}-md.csv
recession:
  yield_curve: [GS10, TB3MS]
