# Forecast US consumer prices from every series of FRED-MD, by penalized regression and by factors.
# The autoregression that they have to beat runs in every comparison.
# {month} stands for the newest vintage there is. To use a copy or a folder of vintages, pass
# --set source.path=...
source:
  kind: fred-md
  path: https://www.stlouisfed.org/-/media/project/frbstl/stlouisfed/research/fred-md/monthly/{month}-md.csv
targets: [CPIAUCSL]
models: [penalized, factor]
