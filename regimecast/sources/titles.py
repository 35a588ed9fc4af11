"""Short titles for well-known FRED ids, for files that carry none. They are labels and change no number."""

TITLES = {
    "AAA": "Aaa corporate bond yield",
    "BAA": "Baa corporate bond yield",
    "BUSLOANS": "Business loans",
    "CLAIMSx": "Initial jobless claims",
    "CPIAUCSL": "Consumer prices",
    "CPILFESL": "Core consumer prices",
    "CUMFNS": "Manufacturing capacity use",
    "DPCERA3M086SBEA": "Real consumer spending",
    "EXSZUS": "Swiss francs per dollar",
    "EXSZUSx": "Swiss francs per dollar",
    "FEDFUNDS": "Federal funds rate",
    "GDPC1": "Real GDP",
    "GPDIC1": "Real private investment",
    "GS1": "1-year Treasury yield",
    "GS5": "5-year Treasury yield",
    "GS10": "10-year Treasury yield",
    "HOUST": "Housing starts",
    "ICSA": "Initial jobless claims",
    "INDPRO": "Industrial production",
    "M2SL": "M2 money stock",
    "MANEMP": "Manufacturing employment",
    "OILPRICEx": "Oil price",
    "PAYEMS": "Nonfarm payrolls",
    "PCECC96": "Real consumer spending",
    "PCEPI": "PCE prices",
    "PERMIT": "Building permits",
    "PPICMM": "Producer prices of metals",
    "RETAILx": "Retail sales",
    "RPI": "Real personal income",
    "S&P 500": "S&P 500 index",
    "TB3MS": "3-month Treasury bill rate",
    "TWEXAFEGSMTHx": "Dollar index",
    "UMCSENTx": "Consumer sentiment",
    "UNRATE": "Unemployment rate",
    "VIXCLSx": "Stock market volatility",
    "WPSFD49207": "Producer prices of finished goods",
    "WPSID62": "Producer prices of raw materials",
    "WTISPLC": "Oil price",
}
_ALSO_PLAIN_WORDS = ("AAA", "BAA", "PERMIT", "RPI")


def known_title(name: str, in_fred_md: bool) -> str:
    """Elsewhere a column called RPI is more likely Britain's retail price index."""
    return TITLES.get(name, "") if in_fred_md or name not in _ALSO_PLAIN_WORDS else ""
