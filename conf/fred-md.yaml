# Every series of FRED-MD (McCracken and Ng), with no key.
# The path is the publisher's page, which links the newest vintage. If it has moved, or to use a copy or a
# folder of vintages, pass --set source.path=...
source:
  kind: fred-md
  path: https://www.stlouisfed.org/research/economists/mccracken/fred-databases
recession:
  yield_curve: [GS10, TB3MS]
