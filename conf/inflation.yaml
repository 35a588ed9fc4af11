# Forecast US consumer prices from every series of FRED-MD, by penalized regression and by factors.
# The autoregression that they have to beat runs in every comparison.
# The path is the publisher's page, which links the newest vintage. To use a copy or a folder of vintages,
# pass --set source.path=...
source:
  kind: fred-md
  path: https://www.stlouisfed.org/research/economists/mccracken/fred-databases
targets: [CPIAUCSL]
models: [penalized, factor]
