"""Forecasters, one a file. `registry` names them."""
